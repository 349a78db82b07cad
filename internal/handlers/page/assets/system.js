// The services' figures, and the fault panel.

import { request } from "./api.js";
import { $, element, say, show } from "./dom.js";

export class System {
  #seen;
  #switching = Promise.resolve();
  #switches = 0;
  backlog = 0;

  constructor(onSwitch) {
    $("#faults").onchange = ({ target: { name, checked } }) => {
      this.#switches++;
      // One at a time, so that the last press wins.
      this.#switching = this.#switching.then(() => setFault(name, checked));
      onSwitch();
    };
  }

  // refresh reports whether anything has changed.
  async refresh() {
    const switches = this.#switches;
    await this.#switching;
    const { services, faults } = await request("/api/system");
    if (switches === this.#switches) showFaults(faults); // else the answer is older than the switch
    show($("#services"), services.map(row));
    $("#system").hidden = false;
    this.backlog = services.reduce((sum, { pending }) => sum + pending, 0);
    const before = this.#seen;
    this.#seen = JSON.stringify(services);
    return this.#seen !== before;
  }
}

async function setFault(name, on) {
  try {
    await request("/api/faults", { method: "PUT", body: JSON.stringify({ [name]: on }) });
    say($("#faults-problem"), "");
  } catch (error) {
    $("#faults").elements[name].checked = !on;
    say($("#faults-problem"), `Not switched: ${error.message}.`);
  }
}

function showFaults(faults) {
  $("#faults").hidden = !faults;
  for (const input of $("#faults").elements) input.checked = Boolean(faults?.[input.name]);
}

function row(service) {
  const name = service.console ? element("a", { href: service.console }, service.name) : service.name;
  const cells = ["pending", "parked", "duplicates"].map((figure) =>
    element("td", { className: service[figure] ? figure : "zero" }, service[figure]));
  return element("tr", {}, element("th", { scope: "row" }, name), ...cells);
}
