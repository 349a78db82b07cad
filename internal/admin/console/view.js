import { refresh } from "./live.js";

// The view is what is searched for, filtered and paged to. It lives in the address's fragment,
// so that a link, a reload and the Back button all bring it back.
const current = () => new URLSearchParams(location.hash.slice(1));

export const chosen = (name) => current().get(name) ?? "";

// choose changes the view. An empty value removes its name. With replace, Back does not return to the old view.
export function choose(changes, { replace = false } = {}) {
  const view = current();
  view.delete("all");
  for (const [name, value] of Object.entries(changes)) {
    if (value) view.set(name, value);
    else view.delete(name);
  }
  const fragment = `#${view.size > 0 ? view : "all"}`; // a bare "#" would scroll to the top
  if (replace) location.replace(fragment);
  else location.hash = fragment;
}

// linkTo leaves out the token, which the document's own address holds if it was typed there.
export const linkTo = (view) => `${location.origin}${location.pathname}#${new URLSearchParams(view)}`;

// onView calls follow now, and whenever the view changes.
export function onView(follow) {
  addEventListener("hashchange", follow);
  follow();
}

addEventListener("hashchange", refresh);
