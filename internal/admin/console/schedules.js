import { $, element, visible } from "./dom.js";
import { badge, duration, lastError, relative } from "./format.js";
import { statusTable } from "./status.js";

function nextTick(schedule) {
  if (!schedule.late) return relative(schedule.next_at);
  return element("span", { className: "alarming" }, `${duration(schedule.overdue_seconds)} late`);
}

export function startSchedules() {
  statusTable($("#schedules"), {
    columns: {
      Name: (schedule) => visible(schedule.name),
      When: (schedule) => element("code", {}, visible(schedule.spec)),
      State: (schedule) => badge(schedule.error ? "failing" : schedule.busy ? "busy" : "idle"),
      "Last tick": (schedule) => relative(schedule.last_tick_at),
      "Next tick": nextTick,
      Error: (schedule) => lastError(schedule.error, false),
    },
    identify: (schedule) => schedule.name,
    list: "schedules",
    empty: "This service has no schedule.",
  });
}
