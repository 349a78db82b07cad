// The list of this browser's applications: those in the outbox, and those that the server has.

import { request } from "./api.js";
import { $, element, say, show } from "./dom.js";
import { refill } from "./form.js";
import { formatAmount } from "./numbers.js";
import { steps } from "./timeline.js";

const badges = {
  waiting: ["Waiting to be sent", "warn"],
  held: ["Held", "warn"],
  refused: ["Refused", "bad"],
  accepted: ["Sent", ""],
  moving: ["In progress", "busy"],
  paid_out: ["Paid out", "good"],
  rejected: ["Rejected", "bad"],
  unknown: ["Unknown to the server", "warn"],
};

const isFinal = (progress) => ["paid_out", "rejected", "unknown"].includes(progress?.status);

export class Applications {
  #outbox;
  #commands = [];
  #progress = new Map(); // by application id
  #cards = new Map(); // by position in the outbox

  constructor(outbox) {
    this.#outbox = outbox;
  }

  setCommands(commands) {
    this.#commands = commands;
    this.#render();
  }

  get moving() {
    return this.#commands.map(({ applicationID }) => applicationID).filter((id) => id && !isFinal(this.#progress.get(id)));
  }

  // refresh reports whether any application has moved.
  async refresh() {
    const moved = await Promise.all(this.moving.map(async (id) => {
      const before = JSON.stringify(this.#progress.get(id));
      this.#progress.set(id, await fetchProgress(id));
      return JSON.stringify(this.#progress.get(id)) !== before;
    })).finally(() => this.#render());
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
    const { applicant, amount, years } = JSON.parse(body);
    const summary = element("summary", {},
      element("bdi", { className: "applicant" }, applicant),
      element("span", { className: "note" }, `${formatAmount(amount)} over ${years} ${years === 1 ? "year" : "years"}`),
      element("span", { role: "status" }));
    const card = element("details", { open: true }, summary, element("ol", {}), element("div", { className: "remarks" }));
    for (const older of $("#applications").querySelectorAll("details:not(.waiting, .held, .refused)")) older.open = false;
    $("#applications").prepend(card);
    this.#cards.set(position, card);
  }

  #fill(card, command) {
    const progress = this.#progress.get(command.applicationID);
    const stage = isFinal(progress) ? progress.status : progress ? "moving" : command.state;
    const [label, tone] = badges[stage];
    const badge = card.querySelector("[role=status]");
    card.className = stage;
    badge.className = `badge ${tone}`;
    say(badge, label);
    show(card.querySelector("ol"), progress?.timeline ? steps(progress) : []);
    show(card.querySelector(".remarks"), this.#remarks(stage, command));
  }

  #remarks(stage, command) {
    const text = (remark) => element("p", {}, remark);
    const button = (className, label, onclick) => element("button", { className, onclick }, label);
    const remove = button("remove", "Remove", () => this.#outbox.remove(command).then(() => $("#applications").focus()));
    switch (stage) {
      case "waiting":
        if (!command.reason) return [text("Saved in this browser.")];
        return [text(`Saved in this browser. Attempt ${command.attempts} failed: ${command.reason}.`), button("retry", "Try now", () => this.#outbox.flush())];
      case "held":
        return [
          text("First tried about a day ago or more, with no answer. If it arrived then, sending it now makes a second application."),
          button("resend", "Send anyway", () => this.#outbox.resend(command)),
          remove,
        ];
      case "refused":
        return [text(`The server refused it: ${command.reason}.`), button("edit", "Copy to the form", () => refill(JSON.parse(command.body))), remove];
      case "unknown":
        return [text("The server accepted this application but no longer has it. Its data may have been deleted."), remove];
      default:
        return [];
    }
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
