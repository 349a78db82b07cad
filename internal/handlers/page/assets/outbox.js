// The browser's outbox. A command is stored first, then sent under one X-Correlation-Id until
// the server accepts or refuses it. The server's record of that id makes it take effect once.

import { Refusal, request } from "./api.js";

const name = "millrace-outbox";

// The server forgets an id after 24 hours, and a later repeat would be a second application.
const repeatableFor = 23 * 60 * 60 * 1000;

// Any cheap GET of the service that takes applications would do.
const probe = "/api/quote?amount=100&rate=0&years=1";

const backoff = (attempts) => Math.min(500 * 2 ** attempts, 15_000) * (0.5 + Math.random() / 2);

// Plain HTTP has no Web Locks. Two tabs may then send the same command, which the server absorbs.
const inTurn = (work) => (navigator.locks ? navigator.locks.request(name, work) : work());

export class Outbox {
  #store;
  #onChange;
  #onStorage;
  #tabs = new BroadcastChannel(name);
  #timer;

  // onStorage gets the error of a store that has failed, and nothing once it works.
  constructor(store, { onChange, onStorage }) {
    this.#store = store;
    this.#onChange = onChange;
    this.#onStorage = onStorage;
  }

  start() {
    this.#tabs.onmessage = () => {
      this.#onChange();
      this.#timer ??= setTimeout(() => this.flush(), backoff(3)); // in case the sending tab closes
    };
    addEventListener("online", () => this.flush());
    this.flush();
  }

  // add is the store's, and does not wait for the network.
  async add(application, despite) {
    const outcome = await this.#store.add(JSON.stringify(application), despite);
    this.#announce();
    this.flush();
    return outcome;
  }

  async update(command, changes) {
    const updated = await this.#store.update(command, changes);
    this.#announce();
    return updated;
  }

  // The server may have forgotten an overdue command's first try, so that it can take effect twice.
  async resend(command) {
    await this.update(command, { state: "waiting", firstTriedAt: Date.now(), overdue: true });
    this.flush();
  }

  async remove(command) {
    await this.#store.remove(command);
    this.#announce();
  }

  flush() {
    return inTurn(() => this.#drain()).then(() => this.#onStorage(), (error) => {
      this.#retryIn(backoff(3));
      this.#onStorage(error);
    });
  }

  // Only the oldest waiting command is ever sent, which keeps the order.
  async #drain() {
    this.#retryIn(null);
    for (;;) {
      const head = (await this.#store.list()).find(({ state }) => state === "waiting");
      if (!head) return;
      const outcome = await this.#attempt(head);
      await this.update(head, outcome);
      if (outcome.state === "waiting") return this.#retryIn(backoff(head.attempts));
    }
  }

  async #attempt(command) {
    if (command.firstTriedAt && Date.now() - command.firstTriedAt > repeatableFor) return { state: "held" };
    // Clearing site data changes the client's id, under which a repeat would be new. So the command is checked after that is read.
    const headers = { "X-Correlation-Id": command.correlationID, "X-Client-Id": await this.#store.clientID() };
    if (!(await this.#store.update(command, { attempts: command.attempts + 1 }))) return {};
    if (!command.firstTriedAt) {
      // A failed POST may have arrived, so the clock starts with the first. Offline, none is made.
      const failure = await request(probe).then(() => null, (error) => error);
      if (failure) return { state: "waiting", reason: failure.message };
      const stillWanted = await this.update(command, { firstTriedAt: Date.now(), reason: undefined });
      if (!stillWanted) return {};
    }
    try {
      const { id } = await request("/api/applications", { method: "POST", headers, body: command.body });
      return id ? { state: "accepted", applicationID: id } : { state: "waiting", reason: "the answer has no id" };
    } catch (error) {
      return { state: error instanceof Refusal ? "refused" : "waiting", reason: error.message };
    }
  }

  #retryIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = delay === null ? null : setTimeout(() => this.flush(), delay);
  }

  #announce() {
    this.#tabs.postMessage(null);
    this.#onChange();
  }
}
