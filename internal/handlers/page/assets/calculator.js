import { request } from "./api.js";
import { drawChart } from "./chart.js";
import { $, say } from "./dom.js";
import { flag, readFields } from "./fields.js";
import { formatAmount } from "./numbers.js";

const names = ["amount", "rate", "years"];
const typingPause = 300;

// startCalculator returns a function that quotes again.
export function startCalculator() {
  let timer;
  let latest = 0;

  async function quote() {
    const turn = ++latest;
    const { values, invalid } = readFields(names);
    if (invalid) return;
    try {
      const schedule = await request(`/api/schedule?${new URLSearchParams(values)}`);
      if (turn === latest) showQuote(schedule);
    } catch (error) {
      if (turn === latest) showFailure(error);
    }
  }

  $("#calculator").addEventListener("input", () => {
    latest++;
    $("#quote").classList.add("stale");
    clearTimeout(timer);
    timer = setTimeout(quote, typingPause);
  });
  quote();
  return quote;
}

function showQuote(schedule) {
  say($("#quote-problem"), "");
  say($("#monthly-payment"), formatAmount(schedule.monthly_payment));
  say($("#total-interest"), formatAmount(schedule.total_interest));
  drawChart(schedule.instalments);
  $("#quote").classList.remove("stale");
}

function showFailure({ field, message }) {
  if (names.includes(field)) flag(field, `No quote: ${message}.`);
  else say($("#quote-problem"), `No quote: ${message}. You can still apply.`);
}
