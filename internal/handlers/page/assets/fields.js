// The inputs, by the names that the API gives them. The server writes limits.js from the limits that it enforces.

import { $, say } from "./dom.js";
import limits from "./limits.js";
import { formatNumber, parseAmount, parseRate, parseYears } from "./numbers.js";

const typingPause = 700;

const parsers = { amount: parseAmount, rate: parseRate, years: parseYears, applicant: parseName, property_value: parseAmount, monthly_income: parseAmount };

export const fieldNames = Object.keys(parsers);

function parseName(typed) {
  const value = typed.trim().toWellFormed();
  if (!new RegExp(limits.visible, "u").test(value)) return { error: "Enter a name." };
  if ([...value].length > limits.nameLength) return { error: `Use at most ${limits.nameLength} characters.` };
  return new RegExp(limits.notInAName, "u").test(value) ? { error: "Remove tabs and broken characters." } : { value };
}

// readField returns { value }, or { error }.
export function readField(name) {
  const reading = parsers[name]($(`#${name}`).value);
  if (reading.error || !limits.numbers[name]) return reading;
  const { min, max, decimals } = limits.numbers[name];
  const value = Number(reading.value); // good enough to compare: no limit has over 15 digits
  if (value < Number(min) || value > Number(max)) return { error: `Enter ${formatNumber(min)} to ${formatNumber(max)}.` };
  return String(reading.value).split(".")[1]?.length > decimals ? { error: `Use at most ${decimals} decimals.` } : reading;
}

// checkField is readField, and shows the error at the field.
export function checkField(name) {
  const reading = readField(name);
  flag(name, reading.error);
  return reading;
}

function flag(name, error = "") {
  $(`#${name}`).ariaInvalid = error ? "true" : null;
  say($(`#${name}-problem`), error);
}

// onEdit calls listener whenever a field changes.
export function onEdit(listener) {
  for (const name of fieldNames) $(`#${name}`).addEventListener("input", listener);
}

// The tab keeps what was typed, so that a visit to the contract does not bring back the default terms.
function withDraft(use) {
  try {
    use(sessionStorage);
  } catch { /* blocked storage, which the list of applications reports */ }
}

// Half a number is no mistake yet, so an error waits until the typing pauses or the field is left.
export function startFields() {
  for (const name of fieldNames) {
    withDraft((draft) => ($(`#${name}`).value = draft.getItem(name) ?? $(`#${name}`).value));
    let timer;
    $(`#${name}`).onchange = () => checkField(name);
    $(`#${name}`).oninput = () => {
      withDraft((draft) => draft.setItem(name, $(`#${name}`).value));
      flag(name);
      clearTimeout(timer);
      timer = setTimeout(checkField, typingPause, name);
    };
  }
}

export function fillFields(values) {
  for (const name of fieldNames.filter((name) => name in values)) {
    $(`#${name}`).value = name === "applicant" ? values[name] : formatNumber(String(values[name]));
    $(`#${name}`).dispatchEvent(new Event("input"));
  }
  $("#applicant").focus();
}
