// The inputs, by the names that the API gives them.

import { $, say } from "./dom.js";
import { parseAmount, parseRate, parseYears } from "./numbers.js";

const parseName = (typed) => (typed.trim() ? { value: typed.trim() } : { error: "is required" });

const fields = {
  applicant: { label: "The name", parse: parseName },
  amount: { label: "The amount", parse: parseAmount },
  rate: { label: "The rate", parse: parseRate },
  years: { label: "The term", parse: parseYears },
  property_value: { label: "The property value", parse: parseAmount },
  monthly_income: { label: "The monthly income", parse: parseAmount },
};

export function flag(name, problem) {
  $(`#${name}`).ariaInvalid = problem ? "true" : null;
  say($(`#${name}-problem`), problem);
}

// readFields flags what it cannot read, and returns the first such input as invalid.
export function readFields(names) {
  const values = {};
  let invalid;
  for (const name of names) {
    const input = $(`#${name}`);
    const { value, error } = fields[name].parse(input.value);
    flag(name, error ? `${fields[name].label} ${error}.` : "");
    if (error) invalid ??= input;
    values[name] = value;
  }
  return { values, invalid };
}
