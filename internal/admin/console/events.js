import { get } from "./api.js";
import { act, block, confirmed, facts, showDetails } from "./dialogs.js";
import { $, button, element, onPress, visible } from "./dom.js";
import { badge, count, number, relative } from "./format.js";
import { liveTable } from "./table.js";

const sides = {
  outbox: {
    retried: (n) => `${count(n, "event")} will be tried now. One that fails again stays in the list.`,
    skipMeans: "It will never be sent, and the later events of its aggregate will go on without it, so consumers will miss it. " +
      "If it is in flight now, it may still arrive. It is recorded as skipped. This cannot be undone.",
  },
  inbox: {
    retried: (n) => `${count(n, "aggregate")} will be tried as soon as the consumer runs. One that fails again stays in the list.`,
    skipMeans: "This consumer will never apply it, and will go on with the events that queue behind it. " +
      "Other consumers are not affected. It is recorded as skipped. This cannot be undone.",
  },
};

const sideOf = (event) => ("consumer" in event ? "inbox" : "outbox");
const short = (text) => visible(text, { limit: 80 });

const summary = (event) => ({
  ID: event.id, Consumer: event.consumer, Topic: event.topic, Key: event.key, Type: event.type, Position: event.position,
});

async function details({ id, topic, consumer = "" }, side) {
  const event = await get(`${side}/show`, { id, topic, consumer });
  return [
    facts({
      ...summary(event), State: event.state, "Failed attempts": event.attempts, Created: event.created_at, Parked: event.parked_at,
      "Last attempt": event.tried_at, Sent: event.sent_at, Skipped: event.skipped_at, Replayed: event.replayed_at,
      "Next attempt": event.state === "blocked" ? event.next_attempt_at : null,
    }),
    ...(event.last_error ? block("Last error", event.last_error) : []),
    element("h3", {}, "Headers"),
    Object.keys(event.headers).length > 0 ? facts(event.headers) : element("p", { className: "note" }, "None."),
    ...payload(event),
  ];
}

function payload(event) {
  if (event.payload_base64) return block("Payload in base64, as it is not UTF-8", event.payload_base64);
  if (event.payload) return block("Payload", event.payload);
  return [element("h3", {}, "Payload"), element("p", { className: "note" }, event.payload === null ? "None: this is a tombstone." : "Empty.")];
}

function actions(event) {
  const side = sideOf(event);
  const selection = { ids: [event.id], topic: event.topic, consumer: event.consumer };
  const view = button("Details", () => showDetails("Event", () => details(event, side)), "view");
  const retry = button("Retry", () => act(`${side}/retry`, selection, sides[side].retried), "retry");
  const skip = button("Skip…", async () => {
    if (await confirmed({ verb: "Skip this event", subject: summary(event), meaning: sides[side].skipMeans })) {
      await act(`${side}/skip`, selection, (n) => `Skipped ${count(n, "event")}.`);
    }
  }, "skip");
  if (event.state === "sent" || event.state === "skipped") return view;
  return event.state === "blocked" ? [view, retry, skip] : [view, skip];
}

function aggregate({ topic, key }) {
  const link = key ? element("a", { href: `#${new URLSearchParams({ topic, key })}` }, short(key)) : element("i", {}, "no key");
  return [link, element("small", {}, short(topic))];
}

const cells = {
  Aggregate: aggregate,
  Consumer: (event) => short(event.consumer),
  Position: (event) => String(event.position),
  Event: (event) => [short(event.type), element("small", {}, short(event.id))],
  State: (event) => badge(event.state),
  Error: (event) => (event.last_error ? visible(event.last_error, { limit: 300 }) : ""),
  Attempts: (event) => number(event.attempts),
  Created: (event) => relative(event.created_at),
  Parked: (event) => relative(event.parked_at),
  Actions: actions,
};

export function eventTable(parent, headings, options) {
  liveTable(parent, {
    columns: Object.fromEntries([...headings, "Actions"].map((name) => [name, cells[name]])),
    identify: (event) => [event.id, event.topic, event.consumer, event.position],
    ...options,
  });
}

export function startEvents() {
  eventTable($("#blocked"), ["Aggregate", "Event", "Error", "Attempts", "Created"], {
    load: (limit) => get("outbox", { state: "blocked", limit }), empty: "No aggregate is blocked.",
  });
  eventTable($("#parked"), ["Aggregate", "Consumer", "Event", "Error", "Attempts", "Parked"], {
    load: (limit) => get("inbox", { state: "blocked", limit }), empty: "No event is parked.",
  });
  eventTable($("#pending"), ["Aggregate", "Position", "Event", "State", "Created"], {
    load: (limit) => get("outbox", { state: "pending", limit }), empty: "No event is waiting.", limit: 5,
  });
  for (const [side, { retried }] of Object.entries(sides)) {
    onPress($(`#retry-${side}`), () => act(`${side}/retry`, { all: true }, retried));
  }
}
