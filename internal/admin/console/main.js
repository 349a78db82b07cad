import { startConsumers } from "./consumers.js";
import { startDelayed } from "./delayed.js";
import { startEvents } from "./events.js";
import { startRuns } from "./runs.js";
import { startSchedules } from "./schedules.js";
import { startSearch } from "./search.js";
import { startStatus } from "./status.js";

startStatus();
startSearch();
startConsumers();
startEvents();
startDelayed();
startRuns();
startSchedules();
