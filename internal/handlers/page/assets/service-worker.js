// Lets the page load offline. The network comes first, so that an upgrade is seen at once.

const cacheName = "millrace-mortgages";
const patience = 3000;
const modules = [
  "api", "applications", "calculator", "chart", "dom", "fields", "form", "ledger", "limits",
  "loan", "main", "numbers", "outbox", "poll", "store", "system", "timeline",
];
const files = ["/", "/assets/page.css", "/assets/icon.svg", ...modules.map((name) => `/assets/${name}.js`)];

// Once the server has failed, the rest of that load comes from the cache, so the visitor waits only once.
let serverFailed = false;

// A proxy's notice, or another program on this port, is shown but never kept.
const isOurs = (response) => response.status === 200 && response.headers.has("X-Millrace-Page");

self.addEventListener("install", (event) => event.waitUntil(install()));

self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.mode === "navigate") serverFailed = false;
  if (event.request.method === "GET" && origin === location.origin && files.includes(pathname)) event.respondWith(networkFirst(event, pathname));
});

async function install() {
  const responses = [];
  for (const path of files) responses.push(await download(path)); // one at a time, which leaves the page its connections
  if (!responses.every(isOurs)) throw new Error("something else answered for the page's files");
  const cache = await caches.open(cacheName);
  await Promise.all(files.map((path, i) => cache.put(path, responses[i])));
  await self.skipWaiting();
}

async function networkFirst(event, path) {
  const cache = await caches.open(cacheName);
  const saved = await cache.match(path);
  if (saved && serverFailed) return saved;
  const response = await download(event.request, saved && AbortSignal.timeout(patience)).catch(() => null);
  if (!response || response.status >= 500) {
    serverFailed = true;
    return saved ?? response ?? Response.error();
  }
  if (isOurs(response)) event.waitUntil(cache.put(path, response.clone()));
  return response;
}

// download waits for the body too, since a server can hang after its headers.
async function download(request, signal) {
  const response = await fetch(request, { signal });
  await response.clone().arrayBuffer();
  return response;
}
