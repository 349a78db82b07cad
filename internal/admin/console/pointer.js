import { $ } from "./dom.js";
import { refresh } from "./live.js";

// A click must land on the row that was aimed at, however the page changes meanwhile.
let pointed = null;
let padding = 0;
let aiming = false;

export const isPointedAt = (table) => table.contains(pointed);

// steadily calls draw, and undoes any move of the row under the pointer. It scrolls, and
// pads the page where there is nothing left to scroll.
export function steadily(draw) {
  const top = () => pointed?.getBoundingClientRect().top;
  const before = top();
  draw();
  if (!pointed?.checkVisibility()) return;
  scrollBy(0, top() - before);
  pad(padding + before - top());
}

function pad(pixels) {
  padding = pixels;
  $("main").style.marginTop = `${pixels}px`;
}

function point(row) {
  const left = pointed && pointed.parentNode !== row?.parentNode;
  pointed = row;
  document.body.style.overflowAnchor = row ? "none" : ""; // the browser would anchor on another element
  if (!left) return;
  pad(0);
  refresh();
}

const rowUnder = (event) => (aiming && event.pointerType !== "touch" ? event.target.closest("tbody tr") : null);

function aim(event) {
  aiming = true;
  point(rowUnder(event));
}

// A new view moves the page on purpose. A row that lands under the pointer then was not aimed at.
function release() {
  aiming = false;
  point(null);
}

addEventListener("pointermove", aim);
addEventListener("wheel", aim);
addEventListener("pointerover", (event) => point(rowUnder(event)));
addEventListener("hashchange", release);
document.documentElement.addEventListener("pointerleave", release);
