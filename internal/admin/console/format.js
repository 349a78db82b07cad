import { element, visible } from "./dom.js";

export const number = (n) => n.toLocaleString("en", { maximumFractionDigits: n < 10 ? 1 : 0 });

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export function duration(seconds) {
  const s = Math.max(0, Math.round(seconds));
  if (s < 120) return `${s} s`;
  if (s < 7200) return `${Math.floor(s / 60)} min`;
  if (s < 172800) return `${Math.floor(s / 3600)} h ${Math.floor((s % 3600) / 60)} min`;
  return `${Math.floor(s / 86400)} days`;
}

export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

export function relative(time) {
  if (!time) return "–";
  const ago = (Date.now() - new Date(time)) / 1000;
  return element("time", { dateTime: time, title: time }, ago < -1 ? `in ${duration(-ago)}` : `${duration(ago)} ago`);
}

export const unknown = () => element("i", { className: "note" }, "unknown");

export const badge = (state) => element("span", { className: `badge ${state}` }, state);

export const short = (text) => visible(text, { limit: 80 });

// lastError marks an error that no longer holds, so that it is not taken for a present one.
export function lastError(text, isPast) {
  if (!text) return "";
  const error = visible(text, { limit: 300 });
  return isPast ? element("div", { className: "past" }, element("small", {}, "Earlier error"), error) : error;
}
