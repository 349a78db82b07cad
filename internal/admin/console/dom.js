// Everything reaches the page as a text node or a property, never as markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const unseen = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

// visible spells out the characters that could hide or reorder a stranger's text.
export function visible(text, { limit = 2000, lines = false } = {}) {
  const parts = text.slice(0, limit).split(unseen).map((part, i) => {
    if (i % 2 === 0 || (lines && (part === "\n" || part === "\t"))) return part;
    return element("span", { className: "unseen" }, `U+${part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`);
  });
  return element("bdi", {}, ...parts, text.length > limit ? "…" : "");
}

export function holdsSelection(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

// show leaves equal content alone, so that it stays selected and is not announced again.
export function show(node, ...content) {
  const next = element("div", {}, ...content);
  if (next.innerHTML !== node.innerHTML) node.replaceChildren(...next.childNodes);
}

export function button(label, act, className = "") {
  return onPress(element("button", { className }, label), act);
}

// onPress ignores presses until act is done. Disabling the button would drop the focus.
export function onPress(node, act) {
  node.onclick = async () => {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    await act();
    node.ariaBusy = null;
  };
  return node;
}
