import { get } from "./api.js";
import { delayedShape } from "./delayed.js";
import { $, button, show, visible } from "./dom.js";
import { eventShape } from "./events.js";
import { badge, relative, short } from "./format.js";
import { keepFresh } from "./live.js";
import { runShape } from "./runs.js";
import { table } from "./table.js";
import { choose, chosen, onView } from "./view.js";

const restMilliseconds = 3000; // a search costs the database more than a list does
const firstLimit = 50;
const lastLimit = 10_000;

const shapes = {
  outbox: eventShape("Aggregate", "Position", "Event", "State", "Error", "Created"),
  delayed: delayedShape,
  applied: {
    columns: {
      Event: (event) => short(event.id),
      Consumer: (event) => short(event.consumer),
      Topic: (event) => short(event.topic),
      State: () => badge("applied"),
      "Last seen": (event) => relative(event.seen_at),
    },
    identify: (event) => [event.id, event.consumer, event.topic],
  },
  parked: eventShape("Aggregate", "Consumer", "Event", "State", "Error", "Parked"),
  runs: runShape,
};

const sought = () => chosen("q");
const query = () => ({ q: sought(), limit: Number(chosen("found")) || firstLimit });
const seek = (q) => choose({ q, topic: "", found: "" });

function remark({ rows, more, note }) {
  const extent = rows.length === 0 ? "None found." : more ? `Only the newest ${rows.length} are shown.` : "";
  return `${extent} ${note}`.trim();
}

async function search(tables) {
  const { q, limit } = query();
  const asked = JSON.stringify(query());
  if (!q) return;
  const found = await get("search", { q, limit }).catch((error) => ({ failure: error.message }));
  if (asked !== JSON.stringify(query())) return;
  for (const [name, rows] of tables) {
    const failure = found.failure || found[name].error;
    if (failure) rows.fail(new Error(failure), asked);
    else rows.show(found[name].rows, remark(found[name]), asked);
  }
  $("#found .more").hidden = limit >= lastLimit || !tables.some(([name]) => found[name]?.more);
}

export function startSearch() {
  const tables = Object.entries(shapes).map(([name, shape]) => [name, table($(`#found-${name}`), shape)]);
  let shown;
  $("#found").append(button("Show older ones too", () => choose({ found: Math.min(query().limit * 4, lastLimit) }), "more"));
  $("#found .more").hidden = true;
  $("#found .close").onclick = () => seek("");
  $("#search").onsubmit = (event) => {
    event.preventDefault();
    seek($("#search input").value.trim());
  };
  onView(() => {
    if (sought() === shown) return;
    shown = $("#search input").value = sought();
    $("#found").hidden = !shown;
    $("#whole-timeline").href = new URL(`timeline.html?${new URLSearchParams({ q: shown })}`, location.origin + location.pathname);
    show($("#found q"), visible(shown, { limit: 200 }));
    for (const [, rows] of tables) rows.show([], "Searching…");
    if (shown) $("#found h2").focus();
  });
  addEventListener("click", (event) => { // a key is sought within the present view, whose filters stay
    const link = event.target.closest("a.key");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    seek(new URLSearchParams(link.hash.slice(1)).get("q"));
    $("#found h2").focus();
  });
  keepFresh(() => search(tables), restMilliseconds);
}
