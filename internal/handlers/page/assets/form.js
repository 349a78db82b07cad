import { $, say } from "./dom.js";
import { checkField, fieldNames, onEdit } from "./fields.js";

const hint = $("#apply-status").textContent;

// What was typed stays, so Apply rests until something changes: a second press is not a second loan.
export function startForm(outbox) {
  const button = $("#apply button");
  onEdit(reopenForm);
  $("#apply").onsubmit = async (event) => {
    event.preventDefault();
    if (button.ariaDisabled) return;
    const values = Object.fromEntries(fieldNames.map((name) => [name, checkField(name).value]));
    const invalid = fieldNames.find((name) => values[name] === undefined);
    if (invalid) return $(`#${invalid}`).focus();
    button.ariaDisabled = "true"; // unlike disabled, it keeps the focus
    try {
      await outbox.add(values);
      if (button.ariaDisabled) tell("Saved under Your applications. Change any field to apply again.", "good");
    } catch (error) {
      reopenForm();
      tell(`Not saved and not sent: ${error.message}.`, "bad");
    }
  };
  button.disabled = false;
}

export function reopenForm() {
  $("#apply button").ariaDisabled = null;
  tell(hint, "");
}

function tell(text, tone) {
  say($("#apply-status"), text);
  $("#apply-status").className = `note ${tone}`;
}
