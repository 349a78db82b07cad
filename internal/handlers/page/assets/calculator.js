// The quote, and the terms beside Apply. Both follow each key press, so neither is ever out of date.

import { drawChart } from "./chart.js";
import { $, say } from "./dom.js";
import { onEdit, readField } from "./fields.js";
import limits from "./limits.js";
import { repayment } from "./loan.js";
import { count, formatAmount, formatCents, scaled } from "./numbers.js";

export function startCalculator() {
  onEdit(quote);
  quote();
}

function quote() {
  const [amount, rate, years, property, income] = ["amount", "rate", "years", "property_value", "monthly_income"].map((name) => readField(name).value);
  const loan = amount && rate && years ? repayment({ amount, rate, years }) : undefined;
  const figures = {
    "#monthly-payment": loan && formatCents(loan.payment),
    "#total-interest": loan && formatCents(loan.interest),
    "#terms-amount": amount && formatAmount(amount),
    "#terms-years": years && count(years, "year"),
    "#terms-rate": rate && `${rate}%`,
    "#terms-payment": loan && formatCents(loan.payment),
    "#terms-last": loan && formatCents(loan.last),
  };
  for (const [selector, text] of Object.entries(figures)) say($(selector), text ?? "–");
  $("#quote").classList.toggle("stale", !loan);
  if (loan) drawChart(loan.years);
  const { minRate, maxLoanToValue, maxPaymentToIncome } = limits.lending;
  warn("rate", Number(rate) < Number(minRate) && `a rate under ${minRate}%`);
  warn("property_value", amount && property && isOver(scaled(amount, 2), maxLoanToValue, property) && `a loan over ${maxLoanToValue}% of this`);
  warn("monthly_income", loan && income && isOver(loan.payment, maxPaymentToIncome, income) && `a payment over ${maxPaymentToIncome}% of this`);
}

const isOver = (cents, percent, whole) => cents * scaled("100", 4) > scaled(whole, 2) * scaled(percent, 4);

// A warning stops nobody: the verdict is the risk service's.
const warn = (name, reason) => ($(`#${name}-problem`).dataset.warning = reason ? `We reject ${reason}.` : "");
