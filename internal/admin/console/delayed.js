import { addressOf, get } from "./api.js";
import { facts, propose, showDetails } from "./dialogs.js";
import { button } from "./dom.js";
import { cells, content } from "./events.js";
import { count, relative } from "./format.js";
import { pagedList } from "./list.js";

const summary = (event) => ({ ID: event.id, Topic: event.topic, Key: event.key, Type: event.type, Due: event.due_at });

async function details({ id, seq }) {
  const event = await get("delayed/show", { id, seq });
  return [facts({ ...summary(event), Created: event.created_at }), ...content(event, addressOf("delayed/payload", { id, seq }))];
}

function actions(event) {
  const view = button("Details", () => showDetails("Delayed event", () => details(event)), "view");
  const cancel = button("Cancel…", () => propose("delayed/cancel", { ids: [event.id], seqs: [event.seq] }, {
    verb: "Cancel this event", subject: summary(event), done: (n) => `Cancelled ${count(n, "delayed event")}.`,
  }), "cancel");
  return [view, cancel];
}

export const delayedShape = {
  columns: { Aggregate: cells.Aggregate, Event: cells.Event, Created: cells.Created, Due: (event) => relative(event.due_at), Actions: actions },
  identify: (event) => [event.id, event.seq],
};

export function startDelayed() {
  pagedList("delayed", { path: "delayed", shape: delayedShape, empty: "No event is delayed.", limit: 5 });
}
