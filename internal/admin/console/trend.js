const fallSeconds = 15;
export const keptSeconds = 900;
// Samples further apart than this have an outage or a hidden tab between them.
export const gapSeconds = 10;

// withSample returns the samples to keep, the last of which is for outbox at the time given in seconds.
export function withSample(samples, outbox, at) {
  const base = samples.find((sample) => at - sample.at <= fallSeconds && sample.at < at);
  const fall = base ? (base.pending - outbox.pending) / (at - base.at) : null;
  const rate = outbox.sent_uncounted ? null : outbox.sent_per_second;
  return [...samples.filter((sample) => at - sample.at <= keptSeconds), { at, pending: outbox.pending, fall, rate }];
}

// drainSeconds goes by the backlog's fall, not by the rate, because new events keep arriving.
export const drainSeconds = ({ pending, fall }) => (fall > 0 ? pending / fall : Infinity);
