const wakers = [];

// keepFresh calls load again and again while the tab is visible, never two calls at once.
// Each part of the page has its own loop, so that a slow list does not hold up the alarms.
export async function keepFresh(load, restMilliseconds = 1500) {
  let wake;
  wakers.push(() => wake());
  for (;;) {
    const woken = new Promise((resolve) => { wake = resolve; });
    if (!document.hidden) {
      await load();
      setTimeout(wake, restMilliseconds);
    }
    await woken;
  }
}

export function refresh() {
  for (const wake of wakers) wake();
}

document.addEventListener("visibilitychange", refresh);
