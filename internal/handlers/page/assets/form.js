import { $, element, say } from "./dom.js";
import { checkField, fieldNames, onEdit } from "./fields.js";
import { formatTerms } from "./numbers.js";

export function startForm(outbox) {
  const hint = $("#apply-status").textContent;
  onEdit(() => tell("", hint));
  $("#apply").onsubmit = (event) => {
    event.preventDefault();
    const values = Object.fromEntries(fieldNames.map((name) => [name, checkField(name).value]));
    const invalid = fieldNames.find((name) => values[name] === undefined);
    if (invalid) $(`#${invalid}`).focus();
    else apply(values);
  };
  $("#apply button").disabled = false;

  async function apply(values, despite) {
    try {
      const { added, earlier } = await outbox.add(values, despite);
      if (added) return tell("good", "Saved. ", element("a", { href: `#${added.correlationID}` }, "See your application"));
      say($("#repeat-name"), values.applicant);
      say($("#repeat-earlier"), formatTerms(JSON.parse(earlier.body)));
      say($("#repeat-new"), formatTerms(values));
      $("#repeat-apply").onclick = () => apply(values, earlier.correlationID);
      $("#repeat").showModal();
    } catch (error) {
      tell("bad", `Not saved and not sent: ${error.message}.`);
    }
  }
}

function tell(tone, ...message) {
  $("#apply-status").replaceChildren(...message);
  $("#apply-status").className = `note ${tone}`;
}
