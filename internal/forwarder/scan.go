package forwarder

import (
	"time"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// Many blocked heads, or the dead rows that an old snapshot keeps, make scans slow. They then
// rest, and the shortcut serves meanwhile. Benchmark: blocked.
const (
	// A scan may take this long, and this much more a row, before the rest counts as waste.
	scanAllowance = 5 * time.Millisecond
	rowAllowance  = 200 * time.Microsecond
	// restPerWaste holds wasted time to a tenth of one connection.
	restPerWaste = 9
	maxScanRest  = 3 * time.Second
)

// scan is a pass over all aggregates, one claim after another. It finds everything, and normally
// follows each wake-up.
type scan struct {
	due, busy, slow  bool
	cursor           outboxstore.Cursor
	failures         int
	waste, lastWaste time.Duration
	// at is when the claim in hand began, or else when the next may.
	at time.Time
}

func (p *planner) planScan() bool {
	s := &p.scan
	starting := s.cursor == outboxstore.Cursor{}
	if s.busy || starting && !s.due || !p.reached(s.at) {
		return false
	}
	s.due, s.busy, s.at = s.due && !starting, true, p.now
	return true
}

func (p *planner) scanned(chains []outboxstore.Chain, cursor outboxstore.Cursor, err error, now time.Time) {
	s, rows := &p.scan, p.claimed(chains, err)
	if s.busy, s.cursor = false, cursor; err != nil {
		s.failures++
		s.due, s.at = true, now.Add(p.outage.After(s.failures))
		return
	}
	s.failures, s.waste = 0, s.waste+now.Sub(s.at)-time.Duration(rows)*rowAllowance
	if cursor == (outboxstore.Cursor{}) {
		// One slow scan may be a busy machine's. Two in a row are the table's.
		steady := max(0, min(s.waste, s.lastWaste)-scanAllowance)
		s.slow, s.at, s.lastWaste, s.waste = steady > 0, now.Add(min(steady*restPerWaste, maxScanRest)), s.waste, 0
	}
}
