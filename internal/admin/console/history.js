import { get } from "./api.js";
import { $ } from "./dom.js";
import { eventTable } from "./events.js";
import { refresh } from "./live.js";

// The aggregate is in the URL's fragment, so that a link to it can be shared.
function chosen() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  return fragment.get("topic") && fragment.get("key") ? { topic: fragment.get("topic"), key: fragment.get("key") } : null;
}

function historyOf(side) {
  return async function load(limit) {
    const asked = location.hash;
    const events = chosen() ? await get(side, { ...chosen(), state: "all", limit }) : [];
    if (asked !== location.hash) return load(limit);
    $(`#history-${side}`).hidden = !chosen();
    return events;
  };
}

function open() {
  const aggregate = chosen();
  $("#history [name=topic]").value = aggregate?.topic ?? "";
  $("#history [name=key]").value = aggregate?.key ?? "";
  if (aggregate) $("#history h2").focus();
}

export function startHistory() {
  eventTable($("#history-outbox"), ["Position", "Aggregate", "Event", "State", "Error", "Created"], {
    load: historyOf("outbox"), limit: 200, empty: "None. Sent events are kept for forwarder.retention.",
  });
  eventTable($("#history-inbox"), ["Aggregate", "Consumer", "Event", "State", "Error", "Parked"], {
    load: historyOf("inbox"), limit: 200, empty: "None. Events that were applied are not listed.",
  });
  $("#history form").onsubmit = (event) => {
    event.preventDefault();
    location.hash = new URLSearchParams(new FormData(event.target));
  };
  addEventListener("hashchange", () => {
    open();
    refresh();
  });
  addEventListener("click", (event) => { // a link to the aggregate that is already chosen changes no fragment
    if (event.target.closest("a")?.hash === location.hash) open();
  });
  open();
}
