// One application's way through the seven services.

import { element } from "./dom.js";
import { formatAmount } from "./numbers.js";

// The services of a stage work side by side, once those of the stage before have finished.
const stages = [["calculator"], ["identity", "risk"], ["approval"], ["account", "documents"], ["payout"]];

const done = (text) => ({ className: "done", text });
const failed = (text) => ({ className: "failed", text });

const outcomes = {
  ApplicationSubmitted: () => done("Application stored"),
  IdentityVerified: () => done("Found in the registry"),
  IdentityRejected: () => failed("Not verified"),
  RiskAssessed: ({ acceptable, monthly_payment: payment, rate }) =>
    (acceptable ? done : failed)(`${acceptable ? "Within" : "Outside"} the limits: ${formatAmount(payment)} a month at ${rate}%`),
  ApplicationApproved: () => done("Approved"),
  ApplicationRejected: ({ reasons }) => failed(`Rejected: ${reasons.join("; ")}`),
  AccountOpened: () => done("Loan account opened"),
  DocumentsReady: () => done("Ready:"),
  PayoutCompleted: () => done("Paid by the bank"),
};

const entryOf = (service, timeline) => timeline.find((entry) => entry.service === service && entry.type in outcomes);

// awaited names the services whose turn it is.
export function awaited({ timeline }) {
  return stages.map((stage) => stage.filter((service) => !entryOf(service, timeline))).find((stage) => stage.length > 0) ?? [];
}

export function steps({ id, status, timeline }) {
  const start = Date.parse(timeline[0]?.at);
  return stages.flat().map((service) => {
    const entry = entryOf(service, timeline);
    if (!entry) return step(service, { className: "ahead", text: status === "rejected" ? "Not needed" : "Not yet" });
    const elapsed = element("time", { dateTime: entry.at, title: entry.type }, `+${((Date.parse(entry.at) - start) / 1000).toFixed(2)} s`);
    return step(service, outcomes[entry.type](entry.data), entry.type === "DocumentsReady" ? documentLinks(id) : [], elapsed);
  });
}

function step(service, { className, text }, links = [], elapsed = "") {
  return element("li", { className }, element("b", {}, service), element("span", {}, text, ...links), elapsed);
}

function documentLinks(id) {
  const link = (name) => element("a", { className: name, href: `/api/applications/${encodeURIComponent(id)}/documents/${name}` }, name);
  return [" ", link("contract"), " and ", link("schedule")];
}
