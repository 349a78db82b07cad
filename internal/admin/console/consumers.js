import { act, confirmed } from "./dialogs.js";
import { $, button, element, visible } from "./dom.js";
import { badge, duration, lastError, number, relative, unknown } from "./format.js";
import { statusTable } from "./status.js";

const commands = {
  Pause: {
    means: "Every replica stops handling this topic, and stays stopped after a restart. " +
      "Events wait in Kafka until you resume, but only for as long as the topic keeps them.",
    done: "Paused. Each replica stops within seconds.",
  },
  Resume: {
    means: "Every replica goes on from the group's position in the topic.",
    done: "Resumed. Each replica goes on within seconds.",
  },
  Remove: {
    means: "Do this only for a consumer that was retired: it is no longer listed, and no alarm says that it is down. " +
      "It is listed again if a process starts it.",
    done: "Removed.",
  },
};

function command(verb, { consumer, topic }) {
  const name = verb.toLowerCase();
  return button(`${verb}…`, async () => {
    if (await confirmed({ verb: `${verb} this consumer`, subject: { Consumer: consumer, Topic: topic }, meaning: commands[verb].means })) {
      await act(`consumers/${name}`, { consumer, topic }, () => commands[verb].done);
    }
  }, name);
}

function state({ paused, stopping, joining, down, behind, unfinished_reset: reset }) {
  const now = stopping > 0 ? "pausing" : paused ? "paused" : joining ? "joining" : down ? "down" : "up";
  return [badge(now), ...(behind ? [" ", badge("behind")] : []), ...(reset ? [element("small", {}, "Unfinished reset: ", visible(reset))] : [])];
}

function oldest({ lag, lag_known: known, oldest_age_seconds: age }) {
  if (!known) return unknown();
  return lag > 0 ? duration(age) : "–";
}

export function startConsumers() {
  statusTable($("#consumers"), {
    columns: {
      Consumer: (c) => [visible(c.consumer), element("small", {}, ...(c.group ? ["group ", visible(c.group)] : []))],
      Topic: (c) => [visible(c.topic), element("small", {}, c.never_written ? "never written to" : "")],
      State: state,
      Replicas: (c) => [number(c.replicas), ...(c.replicas === 0 ? [element("small", {}, "seen ", relative(c.seen_at))] : [])],
      Lag: (c) => (c.lag_known ? number(c.lag) : unknown()),
      "Oldest unhandled": oldest,
      Error: (c) => (c.last_error ? [lastError(c.last_error, c.error_is_past), element("small", {}, c.last_error_at ? relative(c.last_error_at) : "")] : ""),
      Actions: (c) => [command(c.paused ? "Resume" : "Pause", c), ...(c.replicas === 0 ? [command("Remove", c)] : [])],
    },
    identify: (c) => [c.consumer, c.topic],
    list: "consumers",
    empty: "This service has no consumer.",
  });
}
