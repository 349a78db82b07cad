import { $, say } from "./dom.js";
import { flag, readFields } from "./fields.js";

const names = ["amount", "years", "applicant", "property_value", "monthly_income"];

export function startForm(outbox) {
  const form = $("#apply");
  form.oninput = ({ target }) => flag(target.id, "");
  form.onchange = ({ target }) => readFields([target.id]);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    await submit(outbox);
    form.ariaBusy = null;
  };
  $("#apply button").disabled = false;
}

async function submit(outbox) {
  const { values, invalid } = readFields(names);
  if (invalid) return invalid.focus();
  try {
    await outbox.add(values);
    $("#applicant").value = ""; // so that a second press is not a second application
    say($("#apply-problem"), "");
    $("#applications").focus();
  } catch (error) {
    say($("#apply-problem"), `Not saved and not sent: ${error.message}.`);
  }
}

export function refill(application) {
  for (const name of names) $(`#${name}`).value = application[name];
  $("#calculator").dispatchEvent(new Event("input"));
  $("#applicant").focus();
}
