// Numbers as people type and read them. Money stays a decimal string or a BigInt: a float would round it.
// Each parser returns { value }, or { error }. An error fits the one line under its field.

// Only what is surely a currency is passed over, since the "m" of 3m or the "tis" of 250 tis changes the sum.
const currencyNames = "euros?|dollars?|pounds?|francs?|franken|korun[ay]?|kron(?:er|or)|złotych|Kč|Kc|zł|kr\\.?|Ft|Fr\\.?";
const currency = `(?:(?:US|CA|AU|NZ)?\\p{Sc}|${currencyNames}|${Intl.supportedValuesOf("currency").join("|")})`;
const aroundAmount = new RegExp(`^${currency} ?|(?: ?[.,] ?[-–—]{1,2})?(?: ?${currency})?$`, "giu");

// Money has at most two decimals, so a mark before three digits sets thousands apart, or is a slip.
export function parseAmount(typed) {
  const text = tidy(typed).replace(aroundAmount, "");
  const readings = [read(text, ".", ","), read(text, ",", ".")].filter(Boolean);
  const sound = readings.find(({ fraction }) => fraction.length <= 2);
  if (sound) return { value: plain(sound.whole, sound.fraction) };
  if (readings.length === 0) return { error: "Enter a sum, like 3 000 000 or 3000000.50." };
  const ambiguous = readings[0].fraction.length === 3 && !text.startsWith("0");
  return { error: ambiguous ? `“${text.slice(-4)}” could be thousands or decimals.` : "Use at most 2 decimals." };
}

// No rate reaches a thousand, so its comma or point always starts the decimals. Only words for “yearly” may follow.
export function parseRate(typed) {
  const match = /^(?=[.,]?\d)(\d*)(?:[.,](\d*))? ?(?:%|per ?cent)? ?(?:p\.? ?a\.?|(?:per |a |\/ ?)(?:year|annum)|ročně)?$/i.exec(tidy(typed));
  return match ? { value: plain(match[1], match[2]) } : { error: "Enter a rate, like 4.79." };
}

export function parseYears(typed) {
  const match = /^(\d+)(?:[.,]0)? ?(?:years?|yrs?|y|let|rok[yů]?|rokov|Jahren?|Jahr|ans?|años?|anni|lata?)?\.?$/i.exec(tidy(typed));
  return match ? { value: Number(match[1]) } : { error: "Enter whole years." };
}

const tidy = (typed) => typed.replace(/\p{Cf}/gu, "").replace(/\s+/g, " ").trim();

// read splits text under one convention, or returns null if text does not follow it.
function read(text, decimalMark, groupMark) {
  const grouped = `[1-9]\\d{0,2}(?<mark>[ '’${groupMark}])\\d{3}(?:\\k<mark>\\d{3})*`;
  const match = new RegExp(`^(?<whole>\\d+|${grouped})(?:[${decimalMark}](?<fraction>\\d*))?$`).exec(text);
  return match && { whole: match.groups.whole.replace(/\D/g, ""), fraction: match.groups.fraction ?? "" };
}

function plain(whole, fraction = "") {
  const decimals = fraction.replace(/0+$/, "");
  return BigInt(whole) + (decimals && `.${decimals}`);
}

// scaled("4.79", 4) is 47900n.
export function scaled(number, decimals) {
  const [whole, fraction = ""] = number.split(".");
  return BigInt(whole + fraction.padEnd(decimals, "0"));
}

// Groups are set apart by spaces, which no convention reads as a decimal mark.
export const formatNumber = (number) => number.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, "\u00a0"));

export const formatCents = (cents) => formatNumber(`${cents / 100n}.${String(cents % 100n).padStart(2, "0")}`);

export const formatAmount = (amount) => formatCents(scaled(amount, 2));

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// The first release stored no rate.
export const formatTerms = ({ amount, years, rate }) => `${formatAmount(amount)} over ${count(years, "year")}${rate ? ` at ${rate}%` : ""}`;
