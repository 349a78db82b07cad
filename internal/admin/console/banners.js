import { $, element, show, visible } from "./dom.js";
import { clock, count, duration, number, short } from "./format.js";
import { positions } from "./held.js";

const code = (text) => element("code", {}, text);
const strong = (...text) => element("strong", {}, ...text);

// listed gives a paragraph of advice for each of the first few items.
function listed(items, advise, namedAtMost = 5) {
  const more = items.length > namedAtMost ? [[`And ${number(items.length - namedAtMost)} more, listed below.`]] : [];
  return items.length > 0 && [...items.slice(0, namedAtMost).map(advise), ...more].map((advice) => element("p", {}, ...advice));
}

export function banner(selector, content) {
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

const named = ({ consumer, topic }) => ["Consumer ", short(consumer), " of ", short(topic)];

function gapAdvice(gap) {
  const others = gap.aggregates > 1 ? `, and ${number(gap.aggregates)} keys lack ${count(gap.missing, "event")} in all` : "";
  return [strong(...named(gap), " waits for missing events from ", short(gap.producer), "."), " Key ", short(gap.key), ` lacks ${positions(gap.positions)}${others}. Run `,
    code(`millrace outbox replay --topic ${gap.topic}`), " on ", short(gap.producer), ", and all apply in order. A retry accepts the gap instead."];
}

const lateAdvice = ({ late }) => [
  strong(`${count(late, "event")} came after later ones.`), " A late event holds nothing up. Under Parked events, retry it to apply it out of order, or skip it.",
];

function noticeAdvice({ detail, cause, remedy }) {
  return [strong(visible(detail[0].toUpperCase() + detail.slice(1)), "."), " To mend it, ",
    ...remedy.split("`").map((part, i) => (i % 2 ? code(part) : part)), ".", ...(cause ? [element("small", {}, visible(cause, { limit: 300 }))] : [])];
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

// alarmsOf has each banner's content, or false. The service has already merged its notices by cause.
export function alarmsOf({ outbox, delayed, inbox, runs, notices }) {
  const of = (kind) => notices.filter((notice) => notice.kind === kind);
  const [broker] = of("broker");
  const isOnlyDelayed = delayed.late && outbox.pending === 0;
  return {
    "#broker-alarm": Boolean(broker) && noticeAdvice(broker),
    "#outbox-alarm": !broker && (outbox.blocked > 0 || (outbox.alarm && !isOnlyDelayed)) && outboxAdvice(outbox),
    "#delayed-alarm": delayed.late && delayedAdvice(delayed),
    "#inbox-alarm": inbox.blocked > 0 && inboxAdvice(inbox),
    "#gaps-alarm": listed(inbox.gaps ?? [], gapAdvice),
    "#late-alarm": inbox.late > 0 && lateAdvice(inbox),
    "#consumers-alarm": listed(of("consumer"), noticeAdvice),
    "#consumers-paused": listed(of("paused"), noticeAdvice),
    "#runs-warning": runsAdvice(runs),
    "#schedules-warning": listed(of("schedule"), noticeAdvice),
    "#warnings": listed(of("warning"), noticeAdvice, Infinity),
  };
}

export function showBanners(status) {
  for (const [selector, content] of Object.entries(alarmsOf(status))) banner(selector, content);
}
