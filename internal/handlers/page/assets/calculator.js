// The quote, and the terms beside Apply. Both follow each key press, so neither is ever out of date.

import { drawChart } from "./chart.js";
import { $, say } from "./dom.js";
import { onEdit, readField } from "./fields.js";
import { repayment } from "./loan.js";
import { count, formatAmount, formatCents } from "./numbers.js";

export function startCalculator() {
  onEdit(quote);
  quote();
}

function quote() {
  const [amount, rate, years] = ["amount", "rate", "years"].map((name) => readField(name).value);
  const loan = amount && rate && years ? repayment({ amount, rate, years }) : undefined;
  const figures = {
    "#monthly-payment": loan && formatCents(loan.payment),
    "#total-interest": loan && formatCents(loan.interest),
    "#terms-amount": amount && formatAmount(amount),
    "#terms-years": years && count(years, "year"),
    "#terms-rate": rate && `${rate}%`,
    "#terms-payment": loan && formatCents(loan.payment),
  };
  for (const [selector, text] of Object.entries(figures)) say($(selector), text ?? "–");
  $("#quote").classList.toggle("stale", !loan);
  if (loan) drawChart(loan.years);
}
