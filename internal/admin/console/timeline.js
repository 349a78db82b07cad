import { element, visible } from "./dom.js";
import { badge, clock, count, short } from "./format.js";

const stuckAtMost = 3;
const givenUp = ["skipped", "cancelled", "failed"];

// Beside one service's console this page has a name of its own. As the root of several, it has theirs below it.
// The address leaves out the token, which the document's own may hold.
export function consoleOf(service, id) {
  const path = location.pathname.endsWith("/") ? `./${encodeURIComponent(service)}/` : "./";
  return new URL(path + (id ? `#${new URLSearchParams({ q: id })}` : ""), location.origin + location.pathname).href;
}

const strong = (...text) => element("strong", {}, ...text);
const errorOf = (step) => (step.attempts > 0 ? `${count(step.attempts, "failed attempt")}: ${step.error}` : step.error);

function when({ at }) {
  const time = new Date(at);
  const day = time.toDateString() === new Date().toDateString() ? "" : time.toLocaleDateString("en-GB", { dateStyle: "medium" });
  return element("time", { dateTime: at, title: at }, `${clock(time)}.${String(time.getMilliseconds()).padStart(3, "0")}`, element("small", {}, day));
}

export const stepShape = {
  columns: {
    When: when,
    Service: (step) => short(step.service),
    Step: (step) => [
      element("a", { href: consoleOf(step.service, step.id) }, visible(step.summary, { limit: 300 })),
      step.error ? element("code", {}, visible(errorOf(step), { limit: 300 })) : "",
    ],
    State: (step) => (step.stuck ? element("span", { className: "badge bad" }, givenUp.includes(step.state) ? step.state : "stuck") : badge(step.state)),
  },
  identify: (step) => [step.service, step.kind, step.id, step.seq, step.consumer, step.topic],
};

// An action is taken in its service's console, whose dialogs say what it loses or repeats.
function offer({ service, label, route, body, command }) {
  if (!route) return [visible(label), " on ", short(service), ": ", element("code", {}, visible(command))];
  return [element("a", { href: consoleOf(service, body?.ids?.[0]) }, "Act on it in the console of ", short(service), " →")];
}

const stuckAdvice = (step) => element("div", {},
  element("p", {}, strong("Stuck at ", short(step.service), ":"), " ", visible(step.summary, { limit: 300 })),
  step.error ? element("pre", { tabIndex: 0 }, visible(errorOf(step), { lines: true })) : "",
  step.advice ? element("p", {}, ...step.advice.split("`").map((part, i) => (i % 2 ? element("code", {}, visible(part)) : visible(part)))) : "",
  step.action ? element("p", {}, ...offer(step.action)) : "");

export function stuckSteps({ steps }) {
  const stuck = steps.filter((step) => step.stuck);
  const more = stuck.length > stuckAtMost ? element("div", {}, `And ${count(stuck.length - stuckAtMost, "more step")}, marked below.`) : "";
  return stuck.length > 0 && [...stuck.slice(0, stuckAtMost).map(stuckAdvice), more];
}

// The verdict's first sentence is its headline.
export function verdictOf({ verdict }) {
  const [, headline, rest] = /^(.*?\.)( .*|)$/s.exec(verdict);
  return [strong(visible(headline)), visible(rest)];
}
