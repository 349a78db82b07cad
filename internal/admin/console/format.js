import { element } from "./dom.js";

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

export const badge = (state) => element("span", { className: `badge ${state}` }, state);
