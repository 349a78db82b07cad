// Not the document's base URL: fetch refuses one that holds a password, and a link must not give it away.
export const addressOf = (path, query = {}) => new URL(`api/${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);

// A failure's status is the HTTP status, or 0 if there was no answer.
async function call(url, options) {
  let response, body;
  try {
    response = await fetch(url, options);
    body = await response.text();
  } catch {
    throw Object.assign(new Error("no answer from the service"), { status: 0 });
  }
  const isJSON = response.headers.get("Content-Type") === "application/json";
  if (response.ok && isJSON) return JSON.parse(body);
  const message = isJSON ? JSON.parse(body).error : `HTTP ${response.status}: ${body.trim().slice(0, 200)}`;
  throw Object.assign(new Error(message), { status: response.status, fromAPI: isJSON });
}

export const get = (path, query) => call(addressOf(path, query), { signal: AbortSignal.timeout(20_000) });

export const post = (path, selection) => call(addressOf(path), {
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(selection),
  signal: AbortSignal.timeout(70_000),
});
