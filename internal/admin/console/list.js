import { get } from "./api.js";
import { $, button, element, show } from "./dom.js";
import { keepFresh } from "./live.js";
import { steadily } from "./pointer.js";
import { table } from "./table.js";
import { choose, chosen, onView } from "./view.js";

// A list is a section whose form holds its filters. In the view, each has the section's id as a prefix.
const fieldsOf = (id) => [...$(`#${id} form`).querySelectorAll("[name]")];
const valueOf = (id, field) => chosen(`${id}.${field.name}`) || (field.options?.[0].value ?? "");

export const filtersOf = (id) => Object.fromEntries(fieldsOf(id).map((field) => [field.name, valueOf(id, field)]).filter(([, value]) => value));

// The view holds the cursor of every page that was turned, so that Previous works in a shared link too.
const cursorsOf = (id) => chosen(`${id}.pages`).split(" ").filter(Boolean);

export const filter = (id, filters) =>
  choose(Object.fromEntries(Object.entries({ pages: "", group: "", ...filters }).map(([name, value]) => [`${id}.${name}`, value])));

// A group that has no members any more would hide all the other rows.
export function forgetGroup(id, group) {
  if (chosen(`${id}.group`) === group) choose({ [`${id}.group`]: "", [`${id}.pages`]: "" }, { replace: true });
}

function bindFilters(id) {
  const form = $(`#${id} form`);
  const isSet = () => fieldsOf(id).some(({ name }) => chosen(`${id}.${name}`)) || Boolean(chosen(`${id}.group`));
  const clear = button("Clear", () => filter(id, Object.fromEntries(fieldsOf(id).map(({ name }) => [name, ""]))), "clear");
  clear.type = "button";
  form.append(element("button", {}, "Filter"), clear);
  form.onsubmit = form.onchange = (event) => {
    event.preventDefault();
    filter(id, Object.fromEntries(fieldsOf(id).map((field) => [field.name, field.selectedIndex === 0 ? "" : field.value.trim()])));
  };
  for (const field of fieldsOf(id)) {
    let shown; // a field that is being typed in is left alone
    onView(() => {
      if (valueOf(id, field) !== shown) shown = field.value = valueOf(id, field);
    });
  }
  onView(() => $(`#${id}`).classList.toggle("filtered", isSet()));
}

// pager returns a function to call with the cursor of the next page, if there is one.
function pager(id) {
  const turn = (cursors) => choose({ [`${id}.pages`]: cursors.join(" ") });
  const previous = button("Previous", () => turn(cursorsOf(id).slice(0, -1)), "previous");
  const next = button("Next", () => turn([...turned, cursor]), "next");
  const place = element("span", { className: "note" });
  const bar = element("nav", { hidden: true, ariaLabel: `Pages of ${$(`#${id} h2`).textContent}` }, previous, place, next);
  let turned, cursor;
  $(`#${id}`).append(bar);
  return (nextCursor) => steadily(() => {
    [turned, cursor] = [cursorsOf(id), nextCursor];
    previous.disabled = turned.length === 0;
    next.disabled = !cursor;
    bar.hidden = previous.disabled && next.disabled;
    show(place, `Page ${turned.length + 1}`);
  });
}

function remark(id, items, empty) {
  if (items.length > 0) return chosen(`${id}.group`) ? "Only the members of the marked group are listed." : "";
  if (cursorsOf(id).length > 0) return "Nothing is left on this page.";
  return $(`#${id}`).classList.contains("filtered") ? "Nothing matches these filters." : empty;
}

// pagedList fills the section id with one page of what path lists.
export function pagedList(id, { path, shape, fixed, empty, limit = 10 }) {
  bindFilters(id);
  const rows = table($(`#${id} .rows`), shape);
  const showPager = pager(id);
  // One row more than is shown tells whether there is a next page.
  const query = () => {
    const group = chosen(`${id}.group`); // it implies its state
    return { ...fixed, ...filtersOf(id), ...(group && { group, state: "" }), after: cursorsOf(id).at(-1) ?? "", limit: limit + 1 };
  };
  keepFresh(async () => {
    const asked = JSON.stringify(query());
    try {
      const items = await get(path, query());
      if (asked !== JSON.stringify(query())) return;
      rows.show(items.slice(0, limit), remark(id, items, empty), asked);
      showPager(items.length > limit && items[limit - 1].cursor);
    } catch (error) {
      rows.fail(error, asked);
      showPager();
    }
  });
}
