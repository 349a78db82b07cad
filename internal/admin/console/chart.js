import { element, show } from "./dom.js";
import { duration, number } from "./format.js";
import { gapSeconds, keptSeconds } from "./trend.js";

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 4, 6, 8, 10].find((step) => step * unit >= value) * unit;
}

// stretches splits samples where nothing was measured, so that no line is invented there.
function stretches(samples) {
  const all = [];
  samples.forEach((sample, i) => {
    if (i === 0 || sample.at - samples[i - 1].at > gapSeconds) all.push([]);
    all.at(-1).push(sample);
  });
  return all;
}

// chart returns a function that draws one field of the samples in figure.
export function chart(figure, field) {
  const plot = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img" });
  const scale = element("div", { className: "scale", ariaHidden: "true" });
  const times = element("div", { className: "times", ariaHidden: "true" });
  figure.append(scale, plot, times);
  const labels = (...texts) => texts.map((text) => element("span", {}, text));

  return (samples) => {
    const last = samples.at(-1);
    figure.hidden = last[field] === null;
    if (figure.hidden) return;
    const span = [60, 300].find((seconds) => seconds >= last.at - samples[0].at) ?? keptSeconds;
    const peak = Math.max(...samples.map((sample) => sample[field]));
    const top = roundUp(Math.max(peak, 4));
    const x = (sample) => (100 - (100 * (last.at - sample.at)) / span).toFixed(2);
    const paths = stretches(samples).flatMap((stretch) => {
      const line = `M${stretch.map((sample) => `${x(sample)},${(100 - (100 * sample[field]) / top).toFixed(2)}`).join("L")}h0`;
      return [shape("path", { class: "area", d: `${line}V100H${x(stretch[0])}Z` }), shape("path", { class: "line", d: line })];
    });
    plot.replaceChildren(shape("path", { class: "grid", d: "M0,0H100M0,50H100M0,100H100" }), ...paths);
    plot.ariaLabel = `Now ${number(last[field])}, and at most ${number(peak)} in the last ${duration(span)}`;
    show(scale, ...labels(number(top), number(top / 2), "0"));
    show(times, ...labels(`${duration(span)} ago`, "now"));
  };
}
