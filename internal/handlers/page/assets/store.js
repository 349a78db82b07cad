// The outbox's commands in IndexedDB. Their keys rise, so key order is the order of applying.
// They lie there unencrypted, and go when site data is cleared or a private window closes.

const maxWaiting = 50;
const maxFinished = 20;

const isRejected = ({ progress }) => progress?.status === "rejected";
export const isFinished = (command) => isRejected(command) || command.progress?.status === "paid_out";

const mayBePaid = (command) => command.state !== "refused" && !isRejected(command) && command.progress?.status !== "unknown";
const borrower = (body) => JSON.parse(body).applicant.normalize("NFKD").replace(/[\p{M}\p{C}\p{Z}\p{P}]/gu, "").toLowerCase();

// A waiting command can be withdrawn only while it cannot have reached the server.
export function isRemovable({ state, firstTriedAt, progress }) {
  if (state === "waiting") return !firstTriedAt;
  return state !== "accepted" || progress?.status === "unknown";
}

const result = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

// crypto.randomUUID is missing on plain HTTP, which is how a phone reaches a laptop.
const newID = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

function open(onClose) {
  const opening = indexedDB.open("millrace-mortgages", 1);
  opening.onupgradeneeded = () => {
    opening.result.createObjectStore("commands", { keyPath: "position", autoIncrement: true });
    opening.result.createObjectStore("browser").add(newID(), "clientID");
  };
  return result(opening).then((db) => Object.assign(db, { onclose: onClose }));
}

export class Store {
  #db;
  #onCleared;

  constructor(onCleared) {
    this.#onCleared = onCleared;
  }

  // The id scopes this browser's correlation ids, and authenticates nobody.
  clientID() {
    return this.#transact("readonly", (browser) => result(browser.get("clientID")), "browser");
  }

  list() {
    return this.#transact("readonly", (commands) => result(commands.getAll()));
  }

  // add resolves to { added }. If the borrower's last application that may be paid is not the one that despite names,
  // it stores nothing and resolves to { earlier }. One transaction decides, so no other tab or press slips in between.
  // The body is kept as text, because a repeat must match the first request byte for byte.
  add(body, despite) {
    return this.#transact("readwrite", async (commands) => {
      const all = await result(commands.getAll());
      const earlier = all.findLast((command) => mayBePaid(command) && borrower(command.body) === borrower(body));
      if (earlier && earlier.correlationID !== despite) return { earlier };
      if (all.filter(({ state }) => state === "waiting").length >= maxWaiting) throw new Error(`${maxWaiting} applications are waiting already`);
      // A paid loan stays: its card has the documents, and guards against a second loan.
      for (const old of all.filter(isRejected).slice(0, Math.max(0, all.filter(isFinished).length - maxFinished))) commands.delete(old.position);
      const added = { correlationID: newID(), body, state: "waiting", attempts: 0, createdAt: Date.now() };
      commands.add(added);
      return { added };
    });
  }

  // update does nothing, and resolves to false, if the command has been removed or has changed its state meanwhile.
  update({ position, correlationID, state }, changes) {
    return this.#transact("readwrite", async (commands) => {
      const current = await result(commands.get(position));
      if (current?.correlationID !== correlationID || current.state !== state) return false;
      commands.put({ ...current, ...changes });
      return true;
    });
  }

  remove({ position }) {
    return this.#transact("readwrite", async (commands) => {
      const current = await result(commands.get(position));
      if (current && isRemovable(current)) commands.delete(position);
    });
  }

  // #transact resolves once any change is on disk. After a failure, or once site data is cleared, it opens the database anew.
  async #transact(mode, work, name = "commands") {
    try {
      const db = await (this.#db ??= open(() => {
        this.#db = null;
        this.#onCleared();
      }));
      const tx = db.transaction(name, mode, { durability: "strict" });
      const committed = new Promise((resolve, reject) => Object.assign(tx, { oncomplete: resolve, onabort: () => reject(tx.error) }));
      return (await Promise.all([work(tx.objectStore(name)), committed]))[0];
    } catch (cause) {
      if (!(cause instanceof DOMException)) throw cause;
      this.#db = null;
      throw new Error("this browser's storage is blocked or full", { cause });
    }
  }
}
