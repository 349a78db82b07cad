// A read gives up sooner, so that the page soon learns of a server that hangs.
const patience = (method) => (method ? 10_000 : 5000);

class ErrorAnswer extends Error {
  constructor(status, answer) {
    super((status < 500 && answer?.error) || `the server answered ${status}`);
    this.status = status;
    this.field = answer?.field;
  }
}

// A Refusal is the service's own verdict on a request, which asking again would not change.
// Any other error may be a proxy's, and says nothing of what became of an earlier try.
export class Refusal extends ErrorAnswer {}

export class Unreachable extends Error {}

export async function request(path, { method, headers, body } = {}) {
  const response = await fetch(path, {
    method,
    headers: body && { "Content-Type": "application/json", ...headers },
    body,
    cache: "no-store",
    signal: AbortSignal.timeout(patience(method)), // covers the answer's body too
  }).catch((cause) => {
    throw new Unreachable("the server cannot be reached", { cause });
  });
  const { ok, status } = response;
  const answer = await response.json().catch(() => null);
  if (ok && answer) return answer;
  if (ok) throw new Error("the server's answer was lost");
  if ([400, 413, 422].includes(status) && answer?.field) throw new Refusal(status, answer);
  throw new ErrorAnswer(status, answer);
}

export const fetchProgress = (id) => request(`/api/applications/${encodeURIComponent(id)}`).catch((error) => {
  if (error.status === 404 && error.field === "id") return { status: "unknown" };
  throw error;
});
