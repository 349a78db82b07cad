import { get } from "./api.js";
import { chart } from "./chart.js";
import { $, element, holdsSelection, show, visible } from "./dom.js";
import { clock, count, duration, number } from "./format.js";
import { keepFresh } from "./live.js";
import { drainSeconds, withSample } from "./trend.js";

const staleMilliseconds = 8000;
const keepingUpSeconds = 2;
export const lateSeconds = 60;

let status;
export const latestStatus = () => status;

const code = (text) => element("code", {}, text);
const strong = (text) => element("strong", {}, text);

function banner(selector, content) {
  $(selector).hidden = !content;
  show($(selector), ...(content || []));
}

function outboxAdvice({ blocked }) {
  if (blocked > 0) {
    return [strong(`Sending is stuck for ${count(blocked, "aggregate")}.`),
      " Read the error under Blocked aggregates, mend its cause, then retry. Skip an event only if it can never go."];
  }
  return [strong("Events are overdue, and none has been refused."),
    " If the backlog is not falling, Kafka is unreachable or no forwarder runs: try ", code("millrace doctor"), ". The events are safe in the outbox."];
}

function inboxAdvice({ blocked, parked }) {
  const behind = parked > blocked ? `, with ${number(parked - blocked)} more waiting behind` : "";
  return [strong(`Handling is stuck on ${count(blocked, "parked event")}${behind}.`),
    " Read the error under Parked events, mend the handler or its data, then retry."];
}

function runsAdvice({ failed, overdue_seconds: overdue }) {
  const advice = [];
  if (failed > 0) advice.push(strong(`${count(failed, "run")} failed for good.`), " Read the error under Runs, then retry or cancel. ");
  if (overdue > lateSeconds) advice.push(strong(`A run is ${duration(overdue)} late.`), " Its workers are busy, or none knows its kind.");
  return advice.length > 0 && advice;
}

function warningsAdvice(warnings) {
  return warnings.length > 0 && warnings.map(({ detail, remedy }) =>
    element("p", {}, element("strong", {}, "Warning: ", visible(detail), "."), " To mend it, ", ...remedy.split("`").map((part, i) => (i % 2 ? code(part) : part)), "."));
}

function outageAdvice(failure, seenAt) {
  const age = seenAt ? ` What you see is from ${clock(seenAt)}.` : "";
  if (!failure) return [strong("The data is stale."), `${age} Waiting for the service to answer.`];
  let headline = "The service does not answer.";
  if (failure.fromAPI) headline = "The database is down, or cannot be read.";
  else if (failure.status === 401 || failure.status === 403) headline = "Access was refused: reload to sign in.";
  return [strong(headline), `${age} Trying again. `, element("small", {}, visible(failure.message))];
}

function timeToDrain(outbox, sample) {
  if (outbox.pending === 0) return "drained";
  if (outbox.oldest_age_seconds < keepingUpSeconds) return "keeping up";
  if (sample.fall === null) return "–";
  const seconds = drainSeconds(sample);
  return seconds === Infinity ? "not draining" : duration(Math.ceil(seconds));
}

function figure(selector, text, alarming = false) {
  $(selector).classList.toggle("alarming", alarming);
  if (!holdsSelection($(selector))) show($(selector), text);
}

function showStatus({ service, outbox, inbox, runs, warnings }, sample) {
  show($("#service"), service);
  banner("#outbox-alarm", outbox.alarm && outboxAdvice(outbox));
  banner("#inbox-alarm", inbox.alarm && inboxAdvice(inbox));
  banner("#runs-warning", runsAdvice(runs));
  banner("#warnings", warningsAdvice(warnings));
  figure("#pending-count", number(outbox.pending));
  figure("#oldest", outbox.pending > 0 ? duration(outbox.oldest_age_seconds) : "–", outbox.alarm);
  figure("#rate", number(sample.rate));
  figure("#drain", timeToDrain(outbox, sample));
  figure("#blocked-count", number(outbox.blocked), outbox.blocked > 0);
  figure("#parked-count", number(inbox.parked), inbox.alarm);
  $("#retry-outbox").hidden = outbox.blocked === 0;
  $("#retry-inbox").hidden = inbox.blocked === 0;
  $("#retry-runs").hidden = runs.failed === 0;
  figure("#run-counts", `${number(runs.waiting)} waiting, ${number(runs.running)} running, ${number(runs.failed)} failed`);
}

export function startStatus() {
  const charts = [chart($("#backlog-chart"), "pending"), chart($("#rate-chart"), "rate")];
  const openedAt = Date.now();
  let samples = [], seenAt, failure;

  // Old data must never pass for "no alarm", in the page or in the tab's title.
  function showFreshness() {
    const stale = Boolean(failure) || Date.now() - (seenAt ?? openedAt) > staleMilliseconds;
    const alarm = status?.outbox.alarm || status?.inbox.alarm;
    document.body.classList.toggle("stale", stale);
    banner("#outage", stale && !document.hidden && outageAdvice(failure, seenAt));
    $("#calm").hidden = stale || alarm !== false || !$("#runs-warning").hidden || !$("#warnings").hidden;
    if (seenAt) show($("#freshness"), `${stale ? "Stale since" : "Live"} ${clock(seenAt)}`);
    const state = document.hidden ? "Paused" : stale ? "Stale" : alarm ? "Alarm" : "";
    document.title = [state, status?.service, "Millrace"].filter(Boolean).join(" · ");
  }

  setInterval(showFreshness, 1000);
  keepFresh(async () => {
    try {
      status = await get("status");
      [seenAt, failure] = [Date.now(), null];
      samples = withSample(samples, status.outbox, seenAt / 1000);
      showStatus(status, samples.at(-1));
      for (const draw of charts) draw(samples);
    } catch (error) {
      failure = error;
    }
    showFreshness();
  });
}
