// The repayment of a loan, in whole cents. The page works it out itself, so that the payment beside
// Apply is never late or missing. A test holds it to the cent against the services' money package.

import limits from "./limits.js";
import { scaled } from "./numbers.js";

const { decimals } = limits.numbers.rate;
const scale = scaled("1200", decimals); // a scaled yearly percentage over this is the monthly rate

const rounded = (numerator, denominator) => (2n * numerator + denominator) / (2n * denominator);

function annuity(amount, rate, months) {
  if (rate === 0n) return rounded(amount, months);
  const grown = (scale + rate) ** months;
  return rounded(amount * rate * grown, scale * (grown - scale ** months));
}

export function repayment(terms) {
  const rate = scaled(terms.rate, decimals);
  const months = 12 * terms.years;
  let balance = scaled(terms.amount, 2);
  const payment = annuity(balance, rate, BigInt(months));
  const years = [];
  let last;
  for (let month = 1; month <= months; month++) {
    const number = Math.ceil(month / 12);
    const year = (years[number - 1] ??= { number, principal: 0n, interest: 0n });
    const interest = rounded(balance * rate, scale);
    const principal = month === months || payment - interest > balance ? balance : payment - interest;
    if (balance > 0n) last = principal + interest;
    year.interest += interest;
    year.principal += principal;
    year.balance = balance -= principal;
  }
  return { payment, last, interest: years.reduce((sum, year) => sum + year.interest, 0n), years };
}
