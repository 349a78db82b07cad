package forwarder

import (
	"sync/atomic"
	"time"
)

// A round of claiming and settling costs the database four statements, however few its rows.
// So a stream of commits is gathered into fewer rounds, the more so the busier the database is.
const (
	minGap      = 2 * time.Millisecond
	maxGap      = 10 * time.Millisecond
	gapPerClaim = 4
)

// pace is the least time from the start of one round to that of the next.
type pace struct{ lastClaim atomic.Int64 }

func (p *pace) claimTook(took time.Duration) { p.lastClaim.Store(int64(took)) }

// restAfter is what remains of the gap that follows a round's start.
func (p *pace) restAfter(start time.Time) time.Duration {
	gap := min(max(gapPerClaim*time.Duration(p.lastClaim.Load()), minGap), maxGap)
	return gap - time.Since(start)
}
