// A failure's status is the HTTP status, or 0 if there was no answer.
async function call(path, options) {
  // Not the document's base URL: fetch refuses one that holds a password.
  const url = new URL(`api/${path}`, location.origin + location.pathname);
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

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(20_000) });

export const post = (path, selection) => call(path, {
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(selection),
  signal: AbortSignal.timeout(70_000),
});
