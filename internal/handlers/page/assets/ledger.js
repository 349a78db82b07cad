// The bank's own record, by loan. It is the proof that no fault has made a loan be paid twice.

import { fetchProgress, request } from "./api.js";
import { $, element, fresh, say, show } from "./dom.js";
import { count, formatAmount } from "./numbers.js";

const maxRows = 50;
const lookedUp = new Map(); // the borrowers of other browsers, since the bank knows only ids

// applicants has the name on each of this browser's applications by its id, oldest first.
// Each call looks up one other name, and reports whether it did.
export async function refreshLedger(applicants) {
  const { payments } = await fresh($("#ledger"), request("/api/bank/payments"));
  const loans = [...Map.groupBy(payments, (payment) => payment.application_id).values()];
  const ours = [...applicants.keys()];
  const rank = ([payment]) => ours.indexOf(payment.application_id);
  loans.sort((a, b) => b.length - a.length || rank(b) - rank(a));
  const listed = loans.slice(0, maxRows);
  const nameOf = (id) => applicants.get(id) ?? lookedUp.get(id);
  show($("#payments"), listed.map((loan) => row(loan, nameOf)));
  const total = `${count(payments.length, "payment")} for ${count(loans.length, "loan")}`;
  say($("#ledger-total"), loans.length > maxRows ? `${total}, of which ${maxRows} are listed` : total);
  const unnamed = listed.map(([payment]) => payment.application_id).find((id) => !nameOf(id));
  if (unnamed) lookedUp.set(unnamed, (await fetchProgress(unnamed)).timeline?.[0].data.applicant ?? "Not on record");
  return Boolean(unnamed);
}

function row([{ application_id: id, reference, amount }, ...repeats], nameOf) {
  return element("tr", {},
    element("th", { scope: "row" }, element("bdi", {}, nameOf(id) ?? "…")),
    element("td", { className: "id" }, id),
    element("td", { className: "id" }, reference),
    element("td", {}, formatAmount(amount)),
    element("td", { className: repeats.length ? "bad" : "good" }, repeats.length ? `${repeats.length + 1} times` : "Once"));
}
