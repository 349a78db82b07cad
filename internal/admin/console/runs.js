import { addressOf, get } from "./api.js";
import { block, facts, propose, showDetails } from "./dialogs.js";
import { $, button, element, onPress, visible } from "./dom.js";
import { badge, count, lastError, number, relative } from "./format.js";
import { errorGroups } from "./groups.js";
import { pagedList } from "./list.js";

const retried = (n) => `${count(n, "run")} will start as soon as a worker is free.`;
const cancelled = (n) => `Cancelled ${count(n, "run")}.`;
const summary = (run) => ({ ID: run.id, Kind: run.kind });

// standing tells apart the runs that share a state, but ask different things of an operator.
function standing(run) {
  if (run.owes_hook) return { text: "compensation owed", tone: "owed" };
  if (run.hook_done_at) return { text: "compensated" };
  if (run.hook_called_off) return { text: "compensation called off" };
  return run.keeps_failing ? { text: "keeps failing", tone: "failing" } : null;
}

function state(run) {
  const { text, tone = "" } = standing(run) ?? {};
  return [badge(stateOf(run)), ...(text ? [element("small", { className: tone }, text)] : [])];
}

async function details(id) {
  const run = await get("runs/show", { id });
  const blocks = [
    [run.error_is_past ? "Earlier error, which no longer holds" : "Last error", run.last_error],
    ["Error of OnFailure", run.hook_error],
    ["Arguments", run.args, addressOf("runs/args", { id })],
    ["Checkpoint", run.checkpoint, addressOf("runs/checkpoint", { id })],
  ];
  return [
    facts({
      ...summary(run), State: [stateOf(run), standing(run)?.text].filter(Boolean).join(", "),
      "Unique key": run.unique_key || null, Failures: run.failures, Crashes: run.crashes,
      Created: run.created_at, Due: run.due_at, Cancelled: run.cancelled_at, Finished: run.finished_at, Compensated: run.hook_done_at,
    }),
    ...blocks.flatMap(([title, text, whole]) => (text ? block(title, text, whole) : [])),
  ];
}

const stateOf = (run) => (run.state === "running" && run.cancelled_at ? "cancelling" : run.state);

function actions(run) {
  const view = button("Details", () => showDetails("Run", () => details(run.id)), "view");
  const ask = (path, verb, done, more) => () => propose(path, { ids: [run.id] }, { verb, subject: { ...summary(run), ...more }, done });
  const due = run.state === "failed" || run.keeps_failing ? {} : { Due: run.due_at };
  const retry = button("Retry…", ask("runs/retry", "Retry this run", retried, due), "retry");
  const start = button("Start now…", ask("runs/retry", "Start this run now", retried, due), "start");
  const cancel = button("Cancel…", ask("runs/cancel", "Cancel this run", cancelled), "cancel");
  const offered = { waiting: [start, cancel], failed: [retry, cancel], running: [cancel], cancelled: [retry] };
  return [view, ...(offered[stateOf(run)] ?? []).filter((action) => action !== retry || !run.hook_done_at)];
}

export const runShape = {
  columns: {
    Kind: (run) => [visible(run.kind), element("small", {}, visible(run.id))],
    State: state,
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
    noun: "run",
    commands: [
      { verb: "Retry", path: "runs/retry", done: retried },
      { verb: "Cancel", path: "runs/cancel", done: cancelled },
    ],
  });
  onPress($("#retry-runs"), () => propose("runs/retry", { all: true }, { verb: "Retry all failed runs", done: retried }));
}
