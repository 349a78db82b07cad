import { Unreachable } from "./api.js";
import { Applications } from "./applications.js";
import { startCalculator } from "./calculator.js";
import { $, ignoreStrayClicks, say } from "./dom.js";
import { startFields } from "./fields.js";
import { startForm } from "./form.js";
import { refreshLedger } from "./ledger.js";
import { Outbox } from "./outbox.js";
import { poll } from "./poll.js";
import { Store } from "./store.js";
import { System } from "./system.js";

// Plain HTTP has none, except on localhost. Without one the page works, but does not load offline.
navigator.serviceWorker?.register("/service-worker.js").catch(console.warn);
ignoreStrayClicks();
startFields();
startCalculator();

const store = new Store(() => {
  say($("#no-applications"), "This site's data was cleared. Applications that were sent go on, and the ledger shows those paid. The others are lost.");
  applications.setCommands([]);
});
const outbox = new Outbox(store, { onChange: showCommands, onStorage: showStorageFailure });
const applications = new Applications(outbox);
const wake = poll(refresh);
const system = new System(wake);
let wasDown = false;

startForm(outbox);
outbox.start();
showCommands().then(() => applications.reveal());
addEventListener("hashchange", () => applications.reveal());

async function showCommands() {
  await store.list().then((commands) => applications.setCommands(commands), showStorageFailure);
  wake();
}

async function refresh() {
  const results = await Promise.allSettled([applications.refresh(), system.refresh(), refreshLedger(applications.applicants)]);
  const failure = results.find(({ status }) => status === "rejected")?.reason;
  say($("#connection"), failure instanceof Unreachable ? "Offline" : failure ? "Server error" : "Online");
  $("#connection").className = `badge ${failure ? "warn" : "good"}`;
  applications.setFaults(system.faults);
  if (wasDown && !failure) outbox.flush();
  wasDown = Boolean(failure);
  return results.some(({ value }) => value);
}

function showStorageFailure(error) {
  say($("#storage-problem"), error ? `Applications cannot be saved: ${error.message}. Allow this site's data, or free some space.` : "");
}
