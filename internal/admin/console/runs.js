import { get } from "./api.js";
import { act, block, confirmed, facts, showDetails } from "./dialogs.js";
import { $, button, element, onPress, visible } from "./dom.js";
import { badge, count, duration, number, relative } from "./format.js";
import { refresh } from "./live.js";
import { lateSeconds, latestStatus } from "./status.js";
import { liveTable } from "./table.js";

const cancelMeans = "A waiting run will not start, a running one is interrupted, and a failed one is written off. " +
  "What it has already done stays done. A retry starts it again from its last checkpoint.";

const retried = (n) => `${count(n, "run")} will start as soon as a worker is free.`;
const summary = (run) => ({ ID: run.id, Kind: run.kind, State: run.state });

async function details(id) {
  const run = await get("runs/show", { id });
  const blocks = { "Last error": run.last_error, Arguments: run.args, Checkpoint: run.checkpoint };
  return [
    facts({
      ...summary(run), "Unique key": run.unique_key || null, Failures: run.failures, Crashes: run.crashes,
      Created: run.created_at, Due: run.due_at, Cancelled: run.cancelled_at, Finished: run.finished_at,
    }),
    ...Object.entries(blocks).flatMap(([title, text]) => (text ? block(title, text) : [])),
  ];
}

const stateOf = (run) => (run.state === "running" && run.cancelled_at ? "cancelling" : run.state);

function actions(run) {
  const selection = { ids: [run.id] };
  const view = button("Details", () => showDetails("Run", () => details(run.id)), "view");
  const retry = button("Retry", () => act("runs/retry", selection, retried), "retry");
  const cancel = button("Cancel…", async () => {
    if (await confirmed({ verb: "Cancel this run", subject: summary(run), meaning: cancelMeans })) {
      await act("runs/cancel", selection, (n) => `Cancelled ${count(n, "run")}.`);
    }
  }, "cancel");
  const offered = { waiting: [retry, cancel], failed: [retry, cancel], running: [cancel], cancelled: [retry] };
  return [view, ...(offered[stateOf(run)] ?? [])];
}

function nextTick(schedule) {
  if (schedule.overdue_seconds <= lateSeconds) return relative(schedule.next_at);
  return element("span", { className: "alarming" }, `${duration(schedule.overdue_seconds)} late`);
}

export function startRuns() {
  liveTable($("#runs"), {
    columns: {
      Kind: (run) => [visible(run.kind), element("small", {}, visible(run.id))],
      State: (run) => badge(stateOf(run)),
      Error: (run) => (run.last_error ? visible(run.last_error, { limit: 300 }) : ""),
      Failures: (run) => number(run.failures),
      Crashes: (run) => number(run.crashes),
      Due: (run) => relative(run.due_at),
      Actions: actions,
    },
    identify: (run) => run.id,
    load: (limit) => get("runs", { state: $("#runs select").value, limit }),
    empty: "No runs to show.",
    limit: 20,
  });
  $("#runs select").onchange = refresh;
  onPress($("#retry-runs"), () => act("runs/retry", { all: true }, retried));

  liveTable($("#schedules"), {
    columns: {
      Name: (schedule) => visible(schedule.name),
      When: (schedule) => element("code", {}, visible(schedule.spec)),
      State: (schedule) => badge(schedule.busy ? "busy" : "idle"),
      "Last tick": (schedule) => relative(schedule.last_tick_at),
      "Next tick": nextTick,
    },
    identify: (schedule) => schedule.name,
    load: async () => latestStatus()?.schedules ?? [],
    empty: "No schedule is known.",
    limit: Infinity,
  });
}
