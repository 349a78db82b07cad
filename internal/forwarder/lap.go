package forwarder

import (
	"time"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// Many blocked heads, or the dead rows that an old snapshot keeps, make laps slow. They then
// rest, and the shortcut serves meanwhile. Benchmark: blocked.
const (
	// A lap may take this long, and this much more a row, before the rest counts as waste.
	lapAllowance = 5 * time.Millisecond
	rowAllowance = 200 * time.Microsecond
	// restPerWaste holds wasted time to a tenth of one connection.
	restPerWaste = 9
	maxLapRest   = 3 * time.Second
)

// lap is a pass over all aggregates, one claim after another. It finds everything, and normally
// follows each wake-up.
type lap struct {
	due, busy, slow  bool
	cursor           outboxstore.Cursor
	failures         int
	waste, lastWaste time.Duration
	// at is when the claim in hand began, or else when the next may.
	at time.Time
}

func (p *planner) planLap() bool {
	l := &p.lap
	starting := l.cursor == outboxstore.Cursor{}
	if l.busy || starting && !l.due || !p.reached(l.at) {
		return false
	}
	l.due, l.busy, l.at = l.due && !starting, true, p.now
	return true
}

func (p *planner) lapped(chains []outboxstore.Chain, cursor outboxstore.Cursor, err error, now time.Time) {
	l, rows := &p.lap, p.claimed(chains, err, now.Sub(p.lap.at))
	if l.busy, l.cursor = false, cursor; err != nil {
		l.failures++
		l.due, l.at = true, now.Add(p.outage.After(l.failures))
		return
	}
	l.failures, l.waste = 0, l.waste+now.Sub(l.at)-time.Duration(rows)*rowAllowance
	if cursor == (outboxstore.Cursor{}) {
		// One slow lap may be a busy machine's. Two in a row are the table's.
		steady := max(0, min(l.waste, l.lastWaste)-lapAllowance)
		l.slow, l.at, l.lastWaste, l.waste = steady > 0, now.Add(min(steady*restPerWaste, maxLapRest)), l.waste, 0
	}
}
