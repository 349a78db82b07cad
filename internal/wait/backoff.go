package wait

import (
	"math/rand/v2"
	"time"
)

// Backoff bounds the wait between attempts. A config.Backoff converts to it.
type Backoff struct{ Min, Max time.Duration }

// After returns the wait that follows the given number of failures. It doubles from Min
// to Max, and is jittered so that what failed together is not retried together.
func (b Backoff) After(failures int) time.Duration {
	ceiling := b.Min
	for n := 0; n < failures && ceiling > 0 && ceiling < b.Max; n++ {
		ceiling += min(ceiling, b.Max-ceiling)
	}
	floor := max(b.Min, ceiling/2)
	return floor + rand.N(ceiling-floor+1)
}

// Capped returns b with no wait longer than limit.
func (b Backoff) Capped(limit time.Duration) Backoff {
	return Backoff{Min: min(b.Min, limit), Max: min(b.Max, limit)}
}
