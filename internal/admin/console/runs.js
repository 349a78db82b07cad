import { addressOf, get } from "./api.js";
import { act, block, confirmed, facts, showDetails } from "./dialogs.js";
import { $, button, element, onPress, visible } from "./dom.js";
import { badge, count, lastError, number, relative } from "./format.js";
import { errorGroups } from "./groups.js";
import { pagedList } from "./list.js";

const cancelMeans = "A waiting run will not start, a running one is interrupted, and a failed one is written off. " +
  "What it has already done stays done. A retry starts it again from its last checkpoint.";
const startMeans = "It starts as soon as a worker is free, and no longer waits until it is due.";

const retried = (n) => `${count(n, "run")} will start as soon as a worker is free.`;
const cancelled = (n) => `Cancelled ${count(n, "run")}.`;
const summary = (run) => ({ ID: run.id, Kind: run.kind, State: run.state });

async function details(id) {
  const run = await get("runs/show", { id });
  const blocks = [
    [run.error_is_past ? "Earlier error, which no longer holds" : "Last error", run.last_error],
    ["Arguments", run.args, addressOf("runs/args", { id })],
    ["Checkpoint", run.checkpoint, addressOf("runs/checkpoint", { id })],
  ];
  return [
    facts({
      ...summary(run), "Unique key": run.unique_key || null, Failures: run.failures, Crashes: run.crashes,
      Created: run.created_at, Due: run.due_at, Cancelled: run.cancelled_at, Finished: run.finished_at,
    }),
    ...blocks.flatMap(([title, text, whole]) => (text ? block(title, text, whole) : [])),
  ];
}

const stateOf = (run) => (run.state === "running" && run.cancelled_at ? "cancelling" : run.state);

function actions(run) {
  const selection = { ids: [run.id] };
  const view = button("Details", () => showDetails("Run", () => details(run.id)), "view");
  const retry = button("Retry", () => act("runs/retry", selection, retried), "retry");
  const start = button("Start now…", async () => {
    if (await confirmed({ verb: "Start this run now", subject: { ...summary(run), Due: run.due_at }, meaning: startMeans })) {
      await act("runs/retry", selection, retried);
    }
  }, "start");
  const cancel = button("Cancel…", async () => {
    if (await confirmed({ verb: "Cancel this run", subject: summary(run), meaning: cancelMeans })) {
      await act("runs/cancel", selection, cancelled);
    }
  }, "cancel");
  const offered = { waiting: [start, cancel], failed: [retry, cancel], running: [cancel], cancelled: [retry] };
  return [view, ...(offered[stateOf(run)] ?? [])];
}

export const runShape = {
  columns: {
    Kind: (run) => [visible(run.kind), element("small", {}, visible(run.id))],
    State: (run) => badge(stateOf(run)),
    Error: (run) => lastError(run.last_error, run.error_is_past),
    Failures: (run) => number(run.failures),
    Crashes: (run) => number(run.crashes),
    Due: (run) => relative(run.due_at),
    Actions: actions,
  },
  identify: (run) => run.id,
};

export function startRuns() {
  pagedList("runs", { path: "runs", shape: runShape, empty: "No runs to show." });
  errorGroups("runs", {
    path: "runs/errors",
    state: "failed",
    noun: "run",
    commands: [
      { verb: "Retry", path: "runs/retry", means: "Each starts again from its last checkpoint, with fresh attempts.", done: retried },
      { verb: "Cancel", path: "runs/cancel", means: "Each is written off. What it has already done stays done.", done: cancelled },
    ],
  });
  onPress($("#retry-runs"), () => act("runs/retry", { all: true }, retried));
}
