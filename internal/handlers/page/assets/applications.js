// The list of this browser's applications: those in the outbox, and those that the server has.

import { request } from "./api.js";
import { $, element, say, show } from "./dom.js";
import { fillFields } from "./fields.js";
import { reopenForm } from "./form.js";
import { count, formatAmount } from "./numbers.js";
import { isFinished, isRemovable } from "./store.js";
import { awaited, steps } from "./timeline.js";

const dates = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

const isAtRest = (command) => isFinished(command) || command.progress?.status === "unknown";

export class Applications {
  #outbox;
  #commands = [];
  #faults;
  #confirmed = new Set(); // the ids whose stored progress is current, as far as this page can tell
  #cards = new Map(); // by position in the outbox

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

  // refresh stores what it learns, so that an offline page shows the last known outcome.
  // It reports whether any application has moved.
  async refresh() {
    const due = this.#commands.filter((command) => command.applicationID && !(isAtRest(command) && this.#confirmed.has(command.applicationID)));
    const moved = await Promise.all(due.map(async (command) => {
      const progress = await fetchProgress(command.applicationID).catch((error) => {
        this.#confirmed.delete(command.applicationID);
        throw error;
      });
      this.#confirmed.add(command.applicationID);
      const changed = JSON.stringify(progress) !== JSON.stringify(command.progress);
      if (changed) await this.#outbox.update(command, { progress });
      return changed;
    }));
    return moved.includes(true);
  }

  #render() {
    for (const [position, card] of this.#cards) {
      if (!this.#commands.some((command) => command.position === position)) card.remove();
    }
    for (const command of this.#commands) {
      if (!this.#cards.has(command.position)) this.#addCard(command);
      this.#fill(this.#cards.get(command.position), command);
    }
    const waiting = this.#commands.filter(({ state }) => state === "waiting").length;
    say($("#outbox"), waiting ? `${waiting} waiting in this browser's outbox` : "Nothing waits in this browser's outbox");
    $("#no-applications").hidden = this.#commands.length > 0;
  }

  #addCard({ position, body }) {
    const { applicant, amount, years, rate } = JSON.parse(body); // the first release stored no rate
    const summary = element("summary", {},
      element("bdi", { className: "applicant" }, applicant),
      element("span", { role: "status" }),
      element("span", { className: "note" }, `${formatAmount(amount)} over ${count(years, "year")}${rate ? ` at ${rate}%` : ""}`),
      element("span", { className: "note origin" }));
    const card = element("details", { open: true }, summary, element("div", { className: "remarks" }), element("ol", {}));
    for (const older of $("#applications").querySelectorAll("details:not(.waiting, .held, .refused)")) older.open = false;
    $("#applications").prepend(card);
    this.#cards.set(position, card);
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
    reopenForm();
    $("#applications").focus({ preventScroll: true });
  }
}

async function fetchProgress(id) {
  try {
    return await request(`/api/applications/${encodeURIComponent(id)}`);
  } catch (error) {
    if (error.status === 404 && error.field === "id") return { status: "unknown" };
    throw error;
  }
}
