import { get } from "./api.js";
import { alarmsOf, banner, showOutage } from "./banners.js";
import { $, element, show, visible } from "./dom.js";
import { badge, clock, count, number, short } from "./format.js";
import { keepFresh } from "./live.js";
import { steadily } from "./pointer.js";
import { table } from "./table.js";
import { consoleOf, stepShape, stuckSteps, verdictOf } from "./timeline.js";

const staleMilliseconds = 15_000; // a database that hangs holds each answer up for some seconds
const restMilliseconds = 2000;
const limit = 200;

const here = location.origin + location.pathname; // without the token, so that the address can be shared
const sought = new URLSearchParams(location.search).get("q") ?? "";

const strong = (...text) => element("strong", {}, ...text);
const names = (services) => visible(services.map(({ service }) => service).join(", "));

// headlines are those of the banners in the service's own console, so the two never disagree.
function headlines(status) {
  const banners = element("div", {}, ...Object.values(alarmsOf(status)).filter(Boolean).flat());
  return [...banners.querySelectorAll("strong")].map((headline) => element("div", {}, ...headline.childNodes));
}

const isTroubled = ({ status }) => Boolean(status) && headlines(status).length > 0;

function detail(service) {
  if (service.unknown) return visible(service.error, { limit: 300 });
  if (isTroubled(service)) return headlines(service.status);
  const { outbox, runs } = service.status;
  return element("span", { className: "note" }, `${number(outbox.pending)} pending, ${count(runs.waiting + runs.running, "unfinished run")}`);
}

function state(service) {
  if (service.unknown) return badge("unknown");
  return isTroubled(service) ? element("span", { className: "badge warn" }, "needs a look") : badge("no alarm");
}

const serviceRows = table($("#services"), {
  columns: { Service: ({ service }) => element("a", { href: consoleOf(service) }, short(service)), State: state, Detail: detail },
  identify: ({ service }) => service,
});
const stepRows = table($("#timeline"), stepShape);

function draw(services, timeline) {
  // The status and the search may fail apart.
  const unknownHere = ({ service }) => timeline?.services.find((searched) => searched.service === service && searched.unknown);
  const all = services.map((service) => unknownHere(service) ?? service);
  const unknown = all.filter((service) => service.unknown);
  const troubled = all.filter((service) => isTroubled(service) && !timeline?.steps.some((step) => step.stuck && step.service === service.service));
  banner("#stuck", timeline && stuckSteps(timeline));
  banner("#unfinished", timeline && !timeline.done && timeline.stuck === 0 && verdictOf(timeline));
  banner("#unknown", unknown.length > 0 && [strong("Unknown: ", names(unknown), "."), " What happens there is not shown, and may be stuck. The reason is under Services."]);
  banner("#troubled", troubled.length > 0 && [strong("Look at ", names(troubled), "."), " The reason is under Services."]);
  show($("#calm"), ...(timeline ? verdictOf(timeline) : [strong("No alarm"), ` in ${count(all.length, "service")}.`]));
  serviceRows.show(all, "");
  if (timeline) stepRows.show(timeline.steps, timeline.notes.join(" ") || (timeline.steps.length === 0 ? "No steps." : ""));
}

const openedAt = Date.now();
let seenAt, failure;

// Old data must never pass for calm, in the page or in the tab's title.
function showFreshness() {
  const stale = Boolean(failure) || Date.now() - (seenAt ?? openedAt) > staleMilliseconds;
  document.body.classList.toggle("stale", stale);
  showOutage(stale && !document.hidden, failure, seenAt);
  $("#calm").hidden = stale || !seenAt || Boolean($("#banners > :not(#calm, [hidden])"));
  if (seenAt || stale) show($("#freshness"), seenAt ? `${stale ? "Stale since" : "Live"} ${clock(seenAt)}` : "No data");
  const worst = [["#stuck", "Stuck"], ["#unknown", "Unknown"], ["#troubled", "Alarm"]].find(([selector]) => !$(selector).hidden)?.[1];
  document.title = [document.hidden ? "Asleep" : stale ? "Stale" : worst, sought.slice(0, 80), "Millrace"].filter(Boolean).join(" · ");
}

$("#home").href = here;
$("#timeline").hidden = !sought;
show($("#timeline q"), visible(sought, { limit: 200 }));
$("#search input").value = sought;
$("#search").onsubmit = (event) => {
  event.preventDefault();
  const q = $("#search input").value.trim();
  location.assign(q ? `${here}?${new URLSearchParams({ q })}` : here);
};

setInterval(() => steadily(showFreshness), 1000);
keepFresh(async () => {
  try {
    const answers = await Promise.all([get("services"), sought ? get("timeline", { q: sought, limit }) : null]);
    steadily(() => draw(...answers));
    [seenAt, failure] = [Date.now(), null];
  } catch (error) {
    failure = error;
    for (const rows of [serviceRows, stepRows]) rows.fail(error);
  }
  steadily(showFreshness);
}, restMilliseconds);
