package forwarder

import (
	"time"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// What one claim may take. Its bytes follow the window.
const (
	claimChains = 256
	claimRows   = 4096
)

// claimsInFlight bounds what is claimed and not yet settled, and so memory, whatever the backlog.
const claimsInFlight = 4

// The window is the bytes that may be in flight. It starts small and follows the broker's pace, or
// sends would spend their time limit in the client's queue and be repeated. Benchmark: narrow.
const (
	minWindow   = 512 << 10
	firstWindow = 4 << 20
	maxWindow   = 16 << 20
)

// load is the work in flight.
type load struct {
	slow                time.Duration // a send that takes longer shrinks the window
	chains, rows, bytes int
	window              int
	shrunkAt            time.Time
}

func (l *load) remove(o outcome, now time.Time) {
	crowded := l.bytes > l.window/(2*claimsInFlight)
	bytes := l.change(o.chain, -1)
	switch {
	case o.slowestSend > l.slow && o.chain.LeasedAt.After(l.shrunkAt): // earlier claims met the old window
		l.window, l.shrunkAt = max(l.window/2, minWindow), now
	case o.slowestSend < l.slow/2 && o.sent > 0 && crowded:
		l.window = min(l.window+bytes, maxWindow)
	}
}

func (l *load) change(chain outboxstore.Chain, sign int) (bytes int) {
	for i := range chain.Rows {
		bytes += len(chain.Rows[i].Payload) + len(chain.Rows[i].Headers)
	}
	l.chains, l.rows, l.bytes = l.chains+sign, l.rows+sign*len(chain.Rows), l.bytes+sign*bytes
	return bytes
}

// room returns the bytes that a claim may take, or 0 unless a whole one fits.
func (l *load) room() int {
	const others = claimsInFlight - 1
	if share := l.window / claimsInFlight; l.chains <= others*claimChains && l.rows <= others*claimRows && l.bytes <= others*share {
		return share
	}
	return 0
}
