import { addressOf, get } from "./api.js";
import { act, block, facts, propose, showDetails } from "./dialogs.js";
import { $, button, element, onPress } from "./dom.js";
import { badge, count, lastError, number, relative, short } from "./format.js";
import { errorGroups } from "./groups.js";
import { positions } from "./held.js";
import { pagedList } from "./list.js";
import { linkTo } from "./view.js";

const retried = {
  outbox: (n) => `${count(n, "event")} will be tried now. One that fails again stays in the list.`,
  inbox: (n) => `${count(n, "aggregate")} will be tried as soon as the consumer runs. One that fails again stays in the list.`,
};

const sideOf = (event) => ("consumer" in event ? "inbox" : "outbox");
const skipped = (n) => `Skipped ${count(n, "event")}.`;

const summary = (event) => ({
  ID: event.id, Consumer: event.consumer, Topic: event.topic, Key: event.key, Type: event.type, Position: event.position,
  Producer: event.producer, Missing: event.missing && positions(event.missing),
});

async function details({ id, seq }, side) {
  const event = await get(`${side}/show`, { id, seq });
  return [
    facts({
      ...summary(event), State: event.state, "Failed attempts": event.attempts, Created: event.created_at, Parked: event.parked_at,
      "Last attempt": event.tried_at, Sent: event.sent_at, Skipped: event.skipped_at, Replayed: event.replayed_at,
      "Next attempt": event.state === "blocked" ? event.next_attempt_at : null,
    }),
    ...(event.last_error ? block(event.error_is_past ? "Earlier error, which no longer holds" : "Last error", event.last_error) : []),
    ...content(event, addressOf(`${side}/payload`, { id, seq })),
  ];
}

export const content = (event, whole) => [
  element("h3", {}, "Headers"),
  Object.keys(event.headers).length > 0 ? facts(event.headers) : element("p", { className: "note" }, "None."),
  ...payload(event, whole),
];

function payload(event, whole) {
  if (event.payload_base64) return block("Payload in base64, as it is not UTF-8", event.payload_base64, whole);
  if (event.payload) return block("Payload", event.payload, whole);
  return [element("h3", {}, "Payload"), element("p", { className: "note" }, event.payload === null ? "None: this is a tombstone." : "Empty.")];
}

function actions(event) {
  const side = sideOf(event);
  const selection = { ids: [event.id], seqs: [event.seq] }; // ids can repeat
  const view = button("Details", () => showDetails("Event", () => details(event, side)), "view");
  const held = event.missing ? "Accept the gap" : event.state === "late" && "Apply it out of order";
  const ask = (path, verb, done) => () => propose(`${side}/${path}`, selection, { verb, subject: summary(event), done });
  const retry = button(held ? "Retry…" : "Retry", ask("retry", held || "Retry this event", retried[side]), "retry");
  const skip = button("Skip…", ask("skip", "Skip this event", skipped), "skip");
  if (event.state === "sent" || event.state === "skipped") return view;
  return held || event.state === "blocked" ? [view, retry, skip] : [view, skip];
}

function aggregate({ topic, key }) {
  const link = key ? element("a", { className: "key", href: linkTo({ q: key }) }, short(key)) : element("i", {}, "no key");
  return [link, element("small", {}, short(topic))];
}

export const cells = {
  Aggregate: aggregate,
  Consumer: (event) => short(event.consumer),
  Position: (event) => String(event.position),
  Event: (event) => [short(event.type), element("small", {}, short(event.id))],
  State: (event) => badge(event.state),
  Error: (event) => lastError(event.last_error, event.error_is_past),
  Attempts: (event) => number(event.attempts),
  Created: (event) => relative(event.created_at),
  Parked: (event) => relative(event.parked_at),
  Actions: actions,
};

export const eventShape = (...headings) => ({
  columns: Object.fromEntries([...headings, "Actions"].map((name) => [name, cells[name]])),
  identify: (event) => [event.id, event.seq],
});

function groupCommands(side) {
  return [
    { verb: "Retry", path: `${side}/retry`, meaning: "Each is tried again now. One that fails again stays in the list.", done: retried[side] },
    { verb: "Skip", path: `${side}/skip`, done: skipped },
  ];
}

export function startEvents() {
  pagedList("blocked", {
    path: "outbox", fixed: { state: "blocked" }, empty: "No aggregate is blocked.",
    shape: eventShape("Aggregate", "Event", "Error", "Attempts", "Created"),
  });
  pagedList("parked", {
    path: "inbox", empty: "No event is blocked in a handler.",
    shape: eventShape("Aggregate", "Consumer", "Event", "State", "Error", "Attempts", "Parked"),
  });
  pagedList("pending", {
    path: "outbox", fixed: { state: "pending" }, empty: "No event is waiting.", limit: 5,
    shape: eventShape("Aggregate", "Position", "Event", "State", "Created"),
  });
  for (const [id, side] of [["blocked", "outbox"], ["parked", "inbox"]]) {
    errorGroups(id, { path: `${side}/errors`, noun: "event", commands: groupCommands(side) });
    onPress($(`#retry-${side}`), () => act(`${side}/retry`, { all: true }, retried[side]));
  }
}
