const fastest = 250;
const slowest = 3000;

// poll calls step, never twice at once, while the tab is visible and step says that something
// changed or is still expected. It slows down while nothing changes. The result wakes it.
export function poll(step) {
  let timer;
  let running = false;
  let woken = false;

  async function run(delay) {
    clearTimeout(timer);
    woken = running;
    if (running || document.hidden) return;
    running = true;
    const { changed, expecting } = await step().finally(() => (running = false));
    if (changed || woken) timer = setTimeout(run, fastest, fastest);
    else if (expecting) timer = setTimeout(run, delay, Math.min(delay * 1.3, slowest));
  }

  const wake = () => run(fastest);
  document.addEventListener("visibilitychange", wake);
  addEventListener("online", wake);
  addEventListener("offline", wake);
  return wake;
}
