import { Unreachable } from "./api.js";
import { Applications } from "./applications.js";
import { startCalculator } from "./calculator.js";
import { $, say } from "./dom.js";
import { startForm } from "./form.js";
import { Outbox } from "./outbox.js";
import { poll } from "./poll.js";
import { Store } from "./store.js";
import { System } from "./system.js";

navigator.serviceWorker?.register("/service-worker.js"); // plain HTTP has none, except on localhost
const quote = startCalculator();
Store.open().then(start, showStorageFailure);

function start(store) {
  const outbox = new Outbox(store, { onChange: showCommands, onError: showStorageFailure });
  const applications = new Applications(outbox);
  const wake = poll(refresh);
  const system = new System(wake);
  let wasDown = false;

  async function showCommands() {
    applications.setCommands(await store.list());
    wake();
  }

  async function refresh() {
    const results = await Promise.allSettled([applications.refresh(), system.refresh()]);
    const failure = results.find(({ status }) => status === "rejected")?.reason;
    const down = Boolean(failure);
    showConnection(failure);
    if (wasDown && !down) {
      quote();
      outbox.flush();
    }
    wasDown = down;
    return { changed: results.some(({ value }) => value), expecting: down || applications.moving.length > 0 || system.backlog > 0 };
  }

  startForm(outbox);
  outbox.start();
  showCommands();
}

function showConnection(failure) {
  const down = Boolean(failure);
  say($("#connection"), failure instanceof Unreachable ? "Offline" : down ? "Server error" : "Online");
  $("#connection").className = `badge ${down ? "warn" : "good"}`;
  $("#system").classList.toggle("stale", down);
}

function showStorageFailure(error) {
  say($("#storage-problem"), `This browser's storage failed: ${error.message} Allow site data, free some space, and reload.`);
}
