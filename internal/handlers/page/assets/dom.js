// Everything reaches the page as a text node or a property, never as markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// say leaves equal text alone, so that a screen reader does not announce it again.
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// show leaves equal children alone, so that they keep the focus and the selection.
export function show(parent, children) {
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}

// fresh passes answer on, and marks section as out of date if it fails.
export async function fresh(section, answer) {
  const failed = await answer.then(() => false, () => true);
  section.classList.toggle("stale", failed);
  return answer;
}

// The second click of a double click presses no button, and nothing that the first has brought
// under the pointer, such as the card below one that it removed.
export function ignoreStrayClicks() {
  let first;
  addEventListener("click", (event) => {
    const control = event.target.closest("button, a, label, summary");
    if (event.detail <= 1) first = control;
    else if (control && (control !== first || control.matches("button"))) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, { capture: true });
}
