// The services' figures, and the fault panel.

import { request } from "./api.js";
import { $, element, fresh, say, show } from "./dom.js";

// Once the server answers, the switches speak for themselves, and an error need only stay to be read.
const timeToRead = 10_000;

export class System {
  #seen;
  #switching = Promise.resolve();
  #switches = 0;
  #unconfirmed; // the last switch, if its request failed
  faults; // undefined while they are not known, and null if the server has no switches

  constructor(onSwitch) {
    this.#showFaults(undefined);
    $("#faults").onchange = ({ target: { name, checked } }) => {
      this.#switches++;
      // One at a time, so that the last press wins.
      this.#switching = this.#switching.then(() => this.#setFault(name, checked));
      onSwitch();
    };
  }

  // refresh reports whether anything has changed.
  async refresh() {
    const switches = this.#switches;
    await this.#switching;
    const { services, faults } = await fresh($("#system"), request("/api/system")).catch((error) => {
      this.#showFaults(undefined);
      throw error;
    });
    if (switches === this.#switches) this.#showFaults(faults); // else the answer is older than the switch
    show($("#services"), services.map(row));
    const before = this.#seen;
    this.#seen = JSON.stringify(services);
    return this.#seen !== before;
  }

  // A request that fails may still have turned the switch. The next refresh finds out.
  async #setFault(name, on) {
    const answer = request("/api/faults", { method: "PUT", body: JSON.stringify({ [name]: on }) });
    this.#unconfirmed = await answer.then(() => null, (error) => ({ name, on, error, at: Date.now() }));
  }

  #showFaults(faults) {
    this.faults = faults;
    if (faults !== undefined) $("#faults").hidden = !faults;
    $("#faults").disabled = !faults;
    for (const input of $("#faults").elements) {
      input.indeterminate = !faults;
      input.checked = Boolean(faults?.[input.name]);
    }
    const { name, on, error, at } = this.#unconfirmed ?? {};
    if (faults && (faults[name] === on || Date.now() - at > timeToRead)) this.#unconfirmed = null;
    say($("#faults-problem"), this.#unconfirmed ? `Not confirmed: ${error.message}.` : "");
  }
}

function row(service) {
  const name = service.console ? element("a", { href: service.console }, service.name) : service.name;
  const cells = ["pending", "parked", "duplicates"].map((figure) =>
    element("td", { className: service[figure] ? figure : "zero" }, service[figure]));
  return element("tr", {}, element("th", { scope: "row" }, name), ...cells);
}
