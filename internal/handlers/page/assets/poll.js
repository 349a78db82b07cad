const fastest = 250;
const slowest = 2000;

// poll calls step, never twice at once, for as long as the tab is visible: the server may stop,
// or another visitor turn a switch, at any time. It slows down while step reports no change.
// The result wakes it.
export function poll(step) {
  let timer;
  let running = false;
  let woken = false;

  async function run(delay) {
    clearTimeout(timer);
    woken = running;
    if (running || document.hidden) return;
    running = true;
    const changed = await step().finally(() => (running = false));
    const next = changed || woken ? fastest : delay;
    timer = setTimeout(run, next, Math.min(next * 1.5, slowest));
  }

  const wake = () => run(fastest);
  document.addEventListener("visibilitychange", wake);
  addEventListener("online", wake);
  addEventListener("offline", wake);
  return wake;
}
