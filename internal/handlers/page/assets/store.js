// The outbox's commands in IndexedDB. Their keys rise, so key order is the order of applying.
// They lie there unencrypted, and go when site data is cleared or a private window closes.

const maxWaiting = 50;
const maxFinished = 20;

export const isFinished = ({ progress }) => ["paid_out", "rejected"].includes(progress?.status);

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

export class Store {
  #db;

  constructor(db) {
    this.#db = db;
  }

  static async open() {
    const opening = indexedDB.open("millrace-mortgages", 1);
    opening.onupgradeneeded = () => {
      opening.result.createObjectStore("commands", { keyPath: "position", autoIncrement: true });
      opening.result.createObjectStore("browser").add(newID(), "clientID");
    };
    return new Store(await result(opening));
  }

  // The id scopes this browser's correlation ids, and authenticates nobody.
  clientID() {
    return result(this.#db.transaction("browser").objectStore("browser").get("clientID"));
  }

  list() {
    return result(this.#db.transaction("commands").objectStore("commands").getAll());
  }

  // The body is kept as text, because a repeat must match the first request byte for byte.
  add(body) {
    return this.#write(async (commands) => {
      const all = await result(commands.getAll());
      if (all.filter(({ state }) => state === "waiting").length >= maxWaiting) throw new Error(`${maxWaiting} applications are waiting already`);
      for (const old of all.filter(isFinished).slice(0, -maxFinished)) commands.delete(old.position);
      commands.add({ correlationID: newID(), body, state: "waiting", attempts: 0, createdAt: Date.now() });
    });
  }

  // update does nothing, and resolves to false, if the command has been removed or has changed its state meanwhile.
  update({ position, state }, changes) {
    return this.#write(async (commands) => {
      const current = await result(commands.get(position));
      if (current?.state !== state) return false;
      commands.put({ ...current, ...changes });
      return true;
    });
  }

  remove({ position }) {
    return this.#write(async (commands) => {
      const current = await result(commands.get(position));
      if (current && isRemovable(current)) commands.delete(position);
    });
  }

  // #write resolves once the change is on disk.
  #write(change) {
    return new Promise((resolve, reject) => {
      const tx = this.#db.transaction("commands", "readwrite", { durability: "strict" });
      const outcome = change(tx.objectStore("commands"));
      outcome.catch(reject);
      tx.oncomplete = () => resolve(outcome);
      tx.onabort = () => reject(tx.error);
    });
  }
}
