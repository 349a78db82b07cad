// Lets the page load offline. The network comes first, so that an upgrade is seen at once.

const cacheName = "millrace-mortgages";
const patience = 3000;
const modules = ["api", "applications", "calculator", "chart", "dom", "fields", "form", "main", "numbers", "outbox", "poll", "store", "system", "timeline"];
const files = ["/", "/assets/page.css", "/assets/icon.svg", ...modules.map((name) => `/assets/${name}.js`)];

self.addEventListener("install", (event) => {
  event.waitUntil(caches.open(cacheName).then((cache) => cache.addAll(files)).then(() => self.skipWaiting()));
});

self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  if (event.request.method === "GET" && files.includes(pathname)) event.respondWith(networkFirst(event, pathname));
});

async function networkFirst(event, path) {
  const cache = await caches.open(cacheName);
  const saved = await cache.match(path);
  try {
    const response = await fetch(event.request, { signal: saved && AbortSignal.timeout(patience) });
    if (response.ok) event.waitUntil(cache.put(path, response.clone()));
    return response.status >= 500 && saved ? saved : response;
  } catch {
    return saved ?? Response.error();
  }
}
