const timeout = 10_000;

// A Refusal is an answer that asking again would not change. Any other error may pass.
export class Refusal extends Error {
  constructor(status, answer) {
    super(answer?.error ?? `the server answered ${status}`);
    this.status = status;
    this.field = answer?.field;
  }
}

export class Unreachable extends Error {}

export async function request(path, { method, headers, body } = {}) {
  const response = await fetch(path, {
    method,
    headers: body && { "Content-Type": "application/json", ...headers },
    body,
    cache: "no-store",
    signal: AbortSignal.timeout(timeout), // covers the answer's body too
  }).catch((cause) => {
    throw new Unreachable("the server cannot be reached", { cause });
  });
  const { ok, status } = response;
  const answer = await response.json().catch(() => null);
  if (ok && answer) return answer;
  if (ok) throw new Error("the server's answer was lost");
  if (status >= 500 || status === 408 || status === 429) throw new Error(`the server answered ${status}`);
  throw new Refusal(status, answer);
}
