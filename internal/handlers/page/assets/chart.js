import { $, element, say, show } from "./dom.js";
import { formatCents } from "./numbers.js";

export function drawChart(years) {
  const tallest = Math.max(...years.map(({ principal, interest }) => Number(principal + interest)));
  show($("#chart"), years.map((year) => bar(year, tallest)));
  show($("#by-year"), years.map(row));
  say($("#chart-span"), years.length > 1 ? `Years 1 to ${years.length}` : "Year 1");
}

function bar(year, tallest) {
  const parts = ["interest", "principal"].map((className) => {
    const part = element("div", { className });
    part.style.height = `${(100 * Number(year[className])) / tallest}%`;
    return part;
  });
  const title = `Year ${year.number}: principal ${formatCents(year.principal)}, interest ${formatCents(year.interest)}`;
  return element("div", { title }, ...parts);
}

function row({ number, principal, interest, balance }) {
  const cells = [principal, interest, balance].map((cents) => element("td", {}, formatCents(cents)));
  return element("tr", {}, element("th", { scope: "row" }, number), ...cells);
}
