import { $, element, show, visible } from "./dom.js";
import { clock, count, duration, number, short } from "./format.js";
import { positions } from "./held.js";

const namedAtMost = 5;

const code = (text) => element("code", {}, text);
const strong = (...text) => element("strong", {}, ...text);

// listed gives a paragraph of advice for each of the first few items.
function listed(items, advise) {
  const more = items.length > namedAtMost ? [[`And ${number(items.length - namedAtMost)} more, listed below.`]] : [];
  return items.length > 0 && [...items.slice(0, namedAtMost).map(advise), ...more].map((advice) => element("p", {}, ...advice));
}

function banner(selector, content) {
  $(selector).hidden = !content;
  show($(selector), ...(content || []));
}

function brokerAdvice(warning) {
  return [strong("Kafka is unreachable."), " Nothing is sent until it is back. The events are safe in the outbox: do not skip them.",
    element("small", {}, visible(warning?.detail ?? ""))];
}

function outboxAdvice({ blocked }) {
  if (blocked > 0) {
    return [strong(`Sending is stuck for ${count(blocked, "aggregate")}.`),
      " Read the error under Blocked aggregates, mend its cause, then retry. Skip an event only if it can never go."];
  }
  return [strong("Events are overdue, and none has been refused."),
    " If the backlog is not falling, Kafka is unreachable or no forwarder runs: try ", code("millrace doctor"), ". The events are safe in the outbox."];
}

const delayedAdvice = ({ overdue_seconds: overdue }) => [
  strong(`A delayed event is ${duration(overdue)} overdue.`), " Look under Delayed events, or run ", code("millrace delayed list"),
  ". No forwarder of this version runs, or a long transaction holds the event or its aggregate.",
];

function inboxAdvice({ blocked, queued }) {
  const parts = queued > 0 ? `: ${number(blocked)} blocked, and ${number(queued)} queued behind` : "";
  return [strong(`Handling is stuck on ${count(blocked + queued, "parked event")}${parts}.`),
    " Read the error under Parked events, mend the handler or its data, then retry."];
}

function runsAdvice({ failed, late, overdue_seconds: overdue }) {
  const advice = [];
  if (failed > 0) advice.push(strong(`${count(failed, "run")} failed for good.`), " Read the error under Runs, then retry or cancel. ");
  if (late) advice.push(strong(`A run is ${duration(overdue)} late.`), " Its workers are busy, or none knows its kind.");
  return advice.length > 0 && advice;
}

const scheduleAdvice = ({ name, busy, overdue_seconds: overdue }) => [
  strong("Schedule ", short(name), ` is ${duration(overdue)} late.`),
  busy ? " Its last tick has not finished: look for it under Runs." : " No running process has this schedule.",
];

const named = ({ consumer, topic }) => ["Consumer ", short(consumer), " of ", short(topic)];

function gapAdvice(gap) {
  const others = gap.aggregates > 1 ? `, and ${number(gap.aggregates)} keys lack ${count(gap.missing, "event")} in all` : "";
  return [strong(...named(gap), " waits for missing events from ", short(gap.producer), "."), " Key ", short(gap.key), ` lacks ${positions(gap.positions)}${others}. Run `,
    code(`millrace outbox replay --topic ${gap.topic}`), " on ", short(gap.producer), ", and all apply in order. A retry accepts the gap instead."];
}

const lateAdvice = ({ late }) => [
  strong(`${count(late, "event")} came after later ones.`), " A late event holds nothing up. Under Parked events, retry it to apply it out of order, or skip it.",
];

const lagOf = (c) => (c.lag_known ? `Its lag is ${count(c.lag, "event")}.` : "Its lag is unknown.");

function consumerAdvice(c) {
  if (!c.down) {
    return [strong(...named(c), " is behind."), ` ${lagOf(c)} The oldest has waited ${duration(c.oldest_age_seconds)}. See its error under Consumers.`];
  }
  const remedy = c.replicas === 0 ? "No process runs it: start one, or remove it if it was retired."
    : "It is still joining its group, or cannot subscribe: read its error under Consumers.";
  return [strong(...named(c), " is down."), ` ${lagOf(c)} ${remedy}`];
}

const pausedAdvice = (c) => [
  strong(...named(c), " is paused."), ` ${lagOf(c)} `,
  ...(c.unfinished_reset ? ["A reset was cut short: run ", code("millrace consumer reset"), " again."] : ["It handles nothing until it is resumed."]),
];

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

export function showOutage(isOut, failure, seenAt) {
  banner("#outage", isOut && outageAdvice(failure, seenAt));
}

export function showBanners({ outbox, delayed, inbox, consumers, runs, schedules, warnings }) {
  const isOfBroker = (warning) => warning.kind === "broker_unreachable";
  const isOnlyDelayed = delayed.late && outbox.pending === 0;
  banner("#broker-alarm", outbox.broker_unreachable && brokerAdvice(warnings.find(isOfBroker)));
  banner("#outbox-alarm", !outbox.broker_unreachable && (outbox.blocked > 0 || (outbox.alarm && !isOnlyDelayed)) && outboxAdvice(outbox));
  banner("#delayed-alarm", delayed.late && delayedAdvice(delayed));
  banner("#inbox-alarm", inbox.blocked > 0 && inboxAdvice(inbox));
  banner("#gaps-alarm", listed(inbox.gaps ?? [], gapAdvice));
  banner("#late-alarm", inbox.late > 0 && lateAdvice(inbox));
  banner("#consumers-alarm", listed(consumers.filter((c) => !c.paused && (c.down || c.behind)), consumerAdvice));
  banner("#consumers-paused", listed(consumers.filter((c) => c.paused), pausedAdvice));
  banner("#runs-warning", runsAdvice(runs));
  banner("#schedules-warning", listed(schedules.filter((schedule) => schedule.late), scheduleAdvice));
  banner("#warnings", warningsAdvice(warnings.filter((warning) => !isOfBroker(warning))));
}
