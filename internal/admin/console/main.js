import { startEvents } from "./events.js";
import { startHistory } from "./history.js";
import { startRuns } from "./runs.js";
import { startStatus } from "./status.js";

startStatus();
startEvents();
startHistory();
startRuns();
