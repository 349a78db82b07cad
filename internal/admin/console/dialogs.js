import { post } from "./api.js";
import { $, element, visible } from "./dom.js";
import { number } from "./format.js";
import { refresh } from "./live.js";

const blockLimit = 20_000;
let noticeTimer;

// notify shows a success for a while, and anything else until it is dismissed.
export function notify(text, tone) {
  const notice = $("#notice");
  const dismiss = () => notice.replaceChildren();
  clearTimeout(noticeTimer);
  notice.className = `banner ${tone}`;
  notice.replaceChildren(visible(text), element("button", { onclick: dismiss }, "Dismiss"));
  if (tone === "good") noticeTimer = setTimeout(dismiss, 15_000);
}

// act changes something, and reports how that went. describe is given how many it changed.
export async function act(path, selection, describe) {
  try {
    const { count, reason, note } = await post(path, selection);
    const caveat = [reason, note].filter(Boolean).join(" ");
    if (caveat) notify(count > 0 ? `${describe(count)} ${caveat}` : caveat, "warn");
    else if (count === 0) notify("Nothing was changed, as nothing is in that state now.", "warn");
    else notify(describe(count), "good");
  } catch (error) {
    const refused = error.fromAPI && error.status < 500;
    notify(`${refused ? "Not done" : "This may not have been done; check the list"}: ${error.message}`, "bad");
  }
  refresh();
}

// propose asks the service what an action would lose or repeat, and the operator whether to go on. The service
// refuses it if things are no longer as they were shown. A harmless one is asked about only if meaning says what it does.
export async function propose(path, selection, { verb, subject = {}, meaning, done }) {
  let preview;
  try {
    preview = await post(`${path}/preview`, selection);
  } catch (error) {
    notify(`Not done: ${error.message}`, "bad");
    return refresh();
  }
  const said = preview.effects.length > 0 ? preview.effects : meaning;
  if (!said || await confirmed({ verb, subject, meaning: said })) await act(path, { ...selection, plan: preview.plan }, done);
}

// facts lists the values that are set.
export function facts(entries) {
  const list = element("dl", { className: "facts" });
  for (const [name, value] of Object.entries(entries)) {
    if (value === undefined || value === null) continue;
    list.append(element("dt", {}, visible(name)), element("dd", {}, visible(String(value), { limit: blockLimit })));
  }
  return list;
}

// block shows the start of a long text. whole is the address of all of it, if there is one.
export function block(title, text, whole) {
  const cut = text.length > blockLimit ? `, the first ${number(blockLimit)} of ${number(text.length)} characters` : "";
  const download = whole ? [" ", element("a", { href: whole, download: "" }, cut ? "Download all of it" : "Download")] : [];
  return [element("h3", {}, title + cut, ...download), element("pre", { tabIndex: 0 }, visible(text, { limit: blockLimit, lines: true }))];
}

export async function showDetails(title, load) {
  try {
    $("#details > div").replaceChildren(...await load());
    $("#details-title").textContent = title;
    $("#details").showModal();
  } catch (error) {
    notify(`Cannot show it: ${error.message}`, "bad");
  }
}

const paragraph = (text) => element("p", {}, ...text.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part)));

// meaning is one paragraph, or several.
export function confirmed({ verb, subject, meaning }) {
  const dialog = $("#confirm");
  $("#confirm-title").textContent = `${verb}?`;
  $("#confirm-subject").replaceChildren(facts(subject));
  $("#confirm-meaning").replaceChildren(...[meaning].flat().map(paragraph));
  $("#confirm .danger").textContent = verb;
  dialog.returnValue = ""; // Escape would keep the last answer
  dialog.showModal();
  return new Promise((resolve) => { dialog.onclose = () => resolve(dialog.returnValue === "yes"); });
}
