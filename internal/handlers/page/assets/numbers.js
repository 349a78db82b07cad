// Numbers as people type and read them. Money stays a decimal string: a float would round it.
// Each parser returns { value }, or { error } to follow the field's name. Ranges are the server's.

export function parseAmount(typed) {
  const text = tidy(typed);
  const readings = [read(text, ".", ","), read(text, ",", ".")].filter(Boolean);
  const values = [...new Set(readings.map(({ value }) => value))];
  if (values.length === 0) return { error: "must be a positive number, such as 3 000 000 or 3000000.50" };
  if (values.length > 1) {
    const [small, large] = values.sort((a, b) => a - b);
    return { error: `is ambiguous: “${text}” could mean ${large} or ${small}. Write the one you mean` };
  }
  // Zeros count too: 3000,000 is more likely a slip for three million than a way to write 3000.
  return readings[0].decimals > 2 ? { error: "must have at most 2 decimals" } : { value: values[0] };
}

// No rate reaches a thousand, so its comma or point always starts the decimals.
export function parseRate(typed) {
  const match = /^(?=[.,]?\d)(\d*)(?:[.,](\d*))? ?%?$/.exec(tidy(typed));
  return match ? { value: plain(match[1], match[2]) } : { error: "must be a percentage, such as 4.79 or 4,79" };
}

export function parseYears(typed) {
  const text = tidy(typed);
  return /^\d{1,4}$/.test(text) ? { value: Number(text) } : { error: "must be a whole number, such as 30" };
}

const tidy = (typed) => typed.replace(/\s+/g, " ").trim();

// read gives text's value and typed decimals under one convention, or null if text does not follow it.
function read(text, decimalMark, groupMark) {
  const grouped = `[1-9]\\d{0,2}(?<mark>[ '’${groupMark}])\\d{3}(?:\\k<mark>\\d{3})*`;
  const match = new RegExp(`^(?<whole>\\d+|${grouped})(?:[${decimalMark}](?<fraction>\\d*))?$`).exec(text);
  if (!match) return null;
  const { whole, fraction = "" } = match.groups;
  return { value: plain(whole.replace(/\D/g, ""), fraction), decimals: fraction.length };
}

function plain(whole, fraction = "") {
  const decimals = fraction.replace(/0+$/, "");
  return BigInt(whole) + (decimals && `.${decimals}`);
}

export function toCents(amount) {
  const [whole, fraction = ""] = amount.split(".");
  return BigInt(whole + fraction.padEnd(2, "0"));
}

// Groups are set apart by spaces, which no convention reads as a decimal mark.
export function formatCents(cents) {
  const whole = String(cents / 100n).replace(/\B(?=(\d{3})+$)/g, "\u00a0");
  return `${whole}.${String(cents % 100n).padStart(2, "0")}`;
}

export const formatAmount = (amount) => formatCents(toCents(amount));
