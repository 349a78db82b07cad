// The list of this browser's applications: those in the outbox, and those that the server has.

import { fetchProgress } from "./api.js";
import { $, element, say, show } from "./dom.js";
import { fillFields } from "./fields.js";
import { formatTerms } from "./numbers.js";
import { isFinished, isRemovable } from "./store.js";
import { awaited, steps } from "./timeline.js";

const dates = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

// A browser makes six requests at once, and the rest would use up their time limit in its queue.
const cardsAtOnce = 3;

const isAtRest = (command) => isFinished(command) || command.progress?.status === "unknown";

export class Applications {
  #outbox;
  #commands = [];
  #faults;
  #confirmed = new Set(); // the ids whose stored progress is current, as far as this page can tell
  #askedAt = new Map(); // by id, so that cards take turns

  constructor(outbox) {
    this.#outbox = outbox;
  }

  setCommands(commands) {
    this.#commands = commands;
    this.#render();
  }

  // faults is undefined while the server does not answer. It may come back with other data.
  setFaults(faults) {
    this.#faults = faults;
    if (faults === undefined) this.#confirmed.clear();
    this.#render();
  }

  get applicants() {
    return new Map(this.#commands.map(({ applicationID, body }) => [applicationID, JSON.parse(body).applicant]));
  }

  // reveal shows the card that the address names.
  reveal() {
    const named = this.#commands.find(({ correlationID, applicationID }) => [correlationID, applicationID].includes(location.hash.slice(1)));
    if (named) Object.assign(document.getElementById(named.correlationID), { open: true }).scrollIntoView();
  }

  // refresh stores what it learns, so that an offline page shows the last known outcome.
  // It reports whether it has learned anything.
  async refresh() {
    const due = this.#commands.filter((command) => command.applicationID && !(isAtRest(command) && this.#confirmed.has(command.applicationID)));
    const turn = ({ applicationID }) => this.#askedAt.get(applicationID) ?? 0;
    const learned = await Promise.all(due.reverse().sort((a, b) => turn(a) - turn(b)).slice(0, cardsAtOnce).map(async (command) => {
      const { applicationID: id } = command;
      this.#askedAt.set(id, performance.now());
      const progress = await fetchProgress(id).catch((error) => {
        this.#confirmed.delete(id);
        throw error;
      });
      const changed = !this.#confirmed.has(id) || JSON.stringify(progress) !== JSON.stringify(command.progress);
      this.#confirmed.add(id);
      if (changed) await this.#outbox.update(command, { progress });
      return changed;
    }));
    return learned.includes(true);
  }

  #render() {
    for (const card of [...$("#applications").children]) {
      if (this.#commands.some(({ correlationID }) => correlationID === card.id)) continue;
      card.remove();
      $(`#apply-status:has([href="#${card.id}"])`)?.replaceChildren(" "); // it is no longer saved
    }
    for (const command of this.#commands) this.#fill(document.getElementById(command.correlationID) ?? this.#addCard(command), command);
    const waiting = this.#commands.filter(({ state }) => state === "waiting").length;
    say($("#outbox"), waiting ? `${waiting} waiting in this browser's outbox` : "Nothing waits in this browser's outbox");
    $("#no-applications").hidden = this.#commands.length > 0;
  }

  #addCard({ correlationID, body }) {
    const application = JSON.parse(body);
    const summary = element("summary", {},
      element("bdi", { className: "applicant" }, application.applicant),
      element("span", { role: "status" }),
      element("span", { className: "note" }, formatTerms(application)),
      element("span", { className: "note origin" }));
    const card = element("details", { id: correlationID, open: true },
      summary, element("div", { className: "remarks" }), element("ol", {}), element("a", { className: "trace" }, "Follow it in the console"));
    for (const older of $("#applications").querySelectorAll("details:not(.waiting, .held, .refused)")) older.open = false;
    $("#applications").prepend(card);
    return card;
  }

  #fill(card, command) {
    const { applicationID, correlationID, progress } = command;
    const stage = progress ? (isAtRest(command) ? progress.status : "moving") : command.state;
    const [label, tone, remark] = this.#describe(stage, command);
    const badge = card.querySelector("[role=status]");
    card.className = stage;
    badge.className = `badge ${tone}`;
    say(badge, label);
    const at = command.createdAt ?? progress?.timeline?.[0].at ?? command.firstTriedAt;
    const date = at && dates.format(new Date(at));
    say(card.querySelector(".origin"), [date, applicationID ?? `request ${correlationID}`].filter(Boolean).join(" · "));
    if (applicationID) card.querySelector(".trace").href = `/console/?q=${encodeURIComponent(applicationID)}`;
    show(card.querySelector("ol"), progress?.timeline ? steps(progress) : []);
    show(card.querySelector(".remarks"), remark ? [element("p", {}, remark), ...this.#buttons(command)] : []);
  }

  // #describe returns a card's badge, the badge's tone, and a remark if one is needed.
  #describe(stage, command) {
    switch (stage) {
      case "waiting":
        return this.#describeWaiting(command);
      case "held":
        return ["May have arrived", "warn", "First sent about a day ago or more, with no answer. If it arrived then, sending it now makes a second application."];
      case "refused":
        return ["Refused", "bad", `The server refused it: ${command.reason}.`];
      case "accepted":
        return ["Sent", ""];
      case "moving":
        if (!this.#confirmed.has(command.applicationID)) return ["Last seen in progress", ""];
        if (this.#faults?.broker_stopped) return ["Waiting for the broker", "warn"];
        return [`Waiting for ${awaited(command.progress).join(" and ").replace("payout", "the bank")}`, "busy"];
      case "paid_out":
        return ["Paid out", "good"];
      case "rejected":
        return ["Rejected", "bad"];
      default:
        return ["Unknown to the server", "warn", "The server accepted this application but no longer has it. Its data may have been deleted."];
    }
  }

  #describeWaiting({ position, firstTriedAt, reason, overdue }) {
    const risk = overdue ? "as you asked" : "which cannot make a second loan";
    if (firstTriedAt && reason) return ["May have arrived", "warn", `Not confirmed: ${reason}. The page will send it again, ${risk}.`];
    if (firstTriedAt) return ["Sending", "busy", "Waiting for the server's answer."];
    const behind = this.#commands.find(({ state }) => state === "waiting").position !== position;
    const cause = behind ? "an earlier application goes first" : reason;
    return ["Waiting to be sent", "warn", cause ? `Saved in this browser and not sent yet: ${cause}.` : "Saved in this browser."];
  }

  #buttons(command) {
    const button = (className, label, onclick) => element("button", { className, onclick }, label);
    return [
      command.state === "waiting" && command.reason && button("retry", "Try now", () => this.#outbox.flush()),
      command.state === "held" && button("resend", "Send anyway", () => this.#outbox.resend(command)),
      command.state === "refused" && button("edit", "Copy to the form", () => fillFields(JSON.parse(command.body))),
      isRemovable(command) && button("remove", "Remove", () => this.#remove(command)),
    ].filter(Boolean);
  }

  async #remove(command) {
    await this.#outbox.remove(command);
    $("#applications").focus({ preventScroll: true });
  }
}
