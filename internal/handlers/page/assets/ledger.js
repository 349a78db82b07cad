// The bank's own record, by loan. It is the proof that no fault has made a loan be paid twice.

import { request } from "./api.js";
import { $, element, fresh, say, show } from "./dom.js";
import { count, formatAmount } from "./numbers.js";

const maxRows = 50;

// applicants has the name on each of this browser's applications by its id, oldest first.
export async function refreshLedger(applicants) {
  const { payments } = await fresh($("#ledger"), request("/api/bank/payments"));
  const loans = [...Map.groupBy(payments, (payment) => payment.application_id).values()];
  const ours = [...applicants.keys()];
  const rank = ([payment]) => ours.indexOf(payment.application_id);
  loans.sort((a, b) => b.length - a.length || rank(b) - rank(a));
  show($("#payments"), loans.slice(0, maxRows).map((loan) => row(loan, applicants)));
  const total = `${count(payments.length, "payment")} for ${count(loans.length, "loan")}`;
  say($("#ledger-total"), loans.length > maxRows ? `${total}, of which ${maxRows} are listed` : total);
}

function row([{ application_id: id, reference, amount }, ...repeats], applicants) {
  return element("tr", {},
    element("th", { scope: "row" }, element("bdi", {}, applicants.get(id) ?? "Not listed above")),
    element("td", { className: "id" }, id),
    element("td", { className: "id" }, reference),
    element("td", {}, formatAmount(amount)),
    element("td", { className: repeats.length ? "bad" : "good" }, repeats.length ? `${repeats.length + 1} times` : "Once"));
}
