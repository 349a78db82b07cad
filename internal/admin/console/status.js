import { get } from "./api.js";
import { showBanners, showOutage } from "./banners.js";
import { chart } from "./chart.js";
import { $, holdsSelection, show } from "./dom.js";
import { clock, duration, number } from "./format.js";
import { keepFresh } from "./live.js";
import { steadily } from "./pointer.js";
import { table } from "./table.js";
import { drainSeconds, withSample } from "./trend.js";

const staleMilliseconds = 8000;
const keepingUpSeconds = 2;

const followers = [];

// statusTable keeps a table of one list in the status, which so never disagrees with the banners.
export function statusTable(parent, { list, empty, ...shape }) {
  const rows = table(parent, shape);
  followers.push((status, failure) => (failure ? rows.fail(failure) : rows.show(status[list], status[list].length === 0 ? empty : "")));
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

function showFigures({ service, outbox, delayed, inbox, runs }, sample) {
  show($("#service"), service);
  figure("#pending-count", number(outbox.pending));
  figure("#oldest", outbox.pending > 0 || delayed.late ? duration(outbox.oldest_age_seconds) : "–", outbox.alarm);
  figure("#rate", sample.rate === null ? "unknown" : number(sample.rate));
  figure("#drain", timeToDrain(outbox, sample));
  figure("#blocked-count", number(outbox.blocked), outbox.blocked > 0);
  figure("#parked-count", number(inbox.parked), inbox.alarm);
  $("#retry-outbox").hidden = outbox.blocked === 0;
  $("#retry-inbox").hidden = !inbox.alarm;
  $("#retry-runs").hidden = runs.failed === 0;
  figure("#delayed-count", `${number(delayed.waiting)} waiting. Each enters the outbox when it is due.`);
  figure("#run-counts", `${number(runs.waiting)} waiting, ${number(runs.running)} running, ${number(runs.failed)} failed`);
}

export function startStatus() {
  const charts = [chart($("#backlog-chart"), "pending"), chart($("#rate-chart"), "rate")];
  const openedAt = Date.now();
  let samples = [], status, seenAt, failure;

  // Old data must never pass for "no alarm", in the page or in the tab's title.
  function showFreshness() {
    const stale = Boolean(failure) || Date.now() - (seenAt ?? openedAt) > staleMilliseconds;
    const alarm = Boolean($("#banners .bad:not([hidden])"));
    document.body.classList.toggle("stale", stale);
    showOutage(stale && !document.hidden, failure, seenAt);
    $("#calm").hidden = stale || !status || Boolean($("#banners > :not(#calm, [hidden])"));
    if (seenAt) show($("#freshness"), `${stale ? "Stale since" : "Live"} ${clock(seenAt)}`);
    else if (stale) show($("#freshness"), "No data");
    const state = document.hidden ? "Asleep" : stale ? "Stale" : alarm ? "Alarm" : "";
    document.title = [state, status?.service, "Millrace"].filter(Boolean).join(" · ");
  }

  setInterval(() => steadily(showFreshness), 1000);
  keepFresh(async () => {
    try {
      status = await get("status");
      [seenAt, failure] = [Date.now(), null];
      samples = withSample(samples, status.outbox, seenAt / 1000);
      steadily(() => {
        showBanners(status);
        showFigures(status, samples.at(-1));
        for (const draw of charts) draw(samples);
      });
    } catch (error) {
      failure = error;
    }
    for (const follow of followers) follow(status, failure);
    steadily(showFreshness);
  });
}
