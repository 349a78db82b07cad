import { element, holdsSelection, show, visible } from "./dom.js";
import { isPointedAt, steadily } from "./pointer.js";

// table adds a table to parent. columns maps each heading to a function that draws its cell.
export function table(parent, { columns, identify }) {
  const body = element("tbody", {});
  const headings = Object.keys(columns).map((name) => element("th", { scope: "col", className: classOf(name) }, name));
  const node = element("table", { hidden: true }, element("thead", {}, element("tr", {}, ...headings)), body);
  const note = element("p", { className: "note" }, "Loading…");
  parent.append(node, note);
  let drawnFor;

  function say(text, failed) {
    parent.classList.toggle("failed", failed);
    show(note, ...(text ? [visible(text)] : []));
  }

  return {
    // The rows under the pointer keep their places, unless the operator has asked for others.
    show: (items, remark, asked) => steadily(() => {
      const wanted = new Map(items.map((item) => [JSON.stringify(identify(item)), item]));
      if (!isPointedAt(body) || asked !== drawnFor) arrangeRows(body, wanted, columns);
      for (const row of body.rows) patchRow(row, wanted.get(row.dataset.id), columns);
      const held = [...body.rows].filter((row) => !row.classList.contains("gone")).length < wanted.size || body.querySelector(".gone");
      drawnFor = asked;
      node.hidden = body.rows.length === 0;
      say(held ? "This list has changed. It keeps still until the pointer leaves it." : remark, false);
    }),
    fail: (error, asked) => steadily(() => {
      if (asked !== drawnFor) body.replaceChildren();
      node.hidden = body.rows.length === 0;
      say(`${node.hidden ? "Unknown" : "This list is not up to date"}: ${error.message}`, true);
    }),
  };
}

const classOf = (heading) => heading.toLowerCase().replaceAll(" ", "-");

// arrangeRows keeps the nodes of the rows that remain, and with them the focus and the selection.
function arrangeRows(body, wanted, columns) {
  const rows = new Map();
  for (const row of [...body.rows]) {
    if (wanted.has(row.dataset.id)) rows.set(row.dataset.id, row);
    else row.remove();
  }
  let next = body.firstChild;
  for (const id of wanted.keys()) {
    const row = rows.get(id) ?? newRow(id, columns);
    if (row === next) next = row.nextSibling;
    else if (!row.contains(document.activeElement) && !holdsSelection(row)) body.insertBefore(row, next);
  }
}

function patchRow(row, item, columns) {
  row.classList.toggle("gone", !item);
  if (item) Object.values(columns).forEach((draw, i) => patchCell(row.cells[i], draw(item)));
}

function newRow(id, columns) {
  const row = element("tr", {});
  row.dataset.id = id;
  for (const name of Object.keys(columns)) {
    row.appendChild(element("td", { className: classOf(name) })).dataset.label = name;
  }
  return row;
}

const drawn = new WeakMap();

function patchCell(cell, content) {
  const next = element("div", {}, ...[content].flat());
  if (drawn.get(cell) === next.innerHTML || holdsSelection(cell)) return;
  const hadFocus = cell.contains(document.activeElement);
  drawn.set(cell, next.innerHTML);
  cell.replaceChildren(next);
  if (hadFocus) next.querySelector("a, button")?.focus({ preventScroll: true });
}
