import { element, holdsSelection, visible } from "./dom.js";
import { keepFresh } from "./live.js";

// liveTable keeps a table of what load returns. columns maps each heading to a function that
// draws its cell. load is asked for one row more than limit, to learn whether there are more.
export function liveTable(parent, { columns, identify, load, empty, limit = 50 }) {
  const body = element("tbody", {});
  const headings = Object.keys(columns).map((name) => element("th", { scope: "col", className: classOf(name) }, name));
  const table = element("table", { hidden: true }, element("thead", {}, element("tr", {}, ...headings)), body);
  const note = element("p", { className: "note" }, "Loading…");
  parent.append(table, note);

  function say(text, failed) {
    parent.classList.toggle("failed", failed);
    if (note.textContent !== text) note.replaceChildren(visible(text));
  }

  keepFresh(async () => {
    try {
      const items = await load(limit + 1);
      patchRows(body, items.slice(0, limit), columns, identify);
      table.hidden = items.length === 0;
      say(items.length === 0 ? empty : items.length > limit ? `Only the first ${limit} are shown.` : "", false);
    } catch (error) {
      say(`This list is not up to date: ${error.message}`, true);
    }
  });
}

const classOf = (heading) => heading.toLowerCase().replaceAll(" ", "-");

// patchRows keeps the nodes of the rows that remain, and with them the focus and the selection.
function patchRows(body, items, columns, identify) {
  const repeats = new Map();
  const wanted = new Map(items.map((item) => {
    const id = JSON.stringify(identify(item));
    repeats.set(id, (repeats.get(id) ?? 0) + 1);
    return [id + repeats.get(id), item];
  }));
  const rows = new Map();
  for (const row of [...body.rows]) {
    if (wanted.has(row.dataset.id)) rows.set(row.dataset.id, row);
    else row.remove();
  }
  let next = body.firstChild;
  for (const [id, item] of wanted) {
    const row = rows.get(id) ?? newRow(id, columns);
    Object.values(columns).forEach((draw, i) => patchCell(row.cells[i], draw(item)));
    if (row === next) next = row.nextSibling;
    else if (!row.contains(document.activeElement) && !holdsSelection(row)) body.insertBefore(row, next);
  }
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
