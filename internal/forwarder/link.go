package forwarder

import "time"

// link knows whether the broker is up. One that is down is one fact, not a failure of every
// row: claims pause, and no row spends an attempt.
type link struct {
	up, busy bool
	failures int
	probeAt  time.Time
	doubted  []outcome // that got no answer, and wait to learn whose fault that was
}

// probeGap is the least time between two probes.
const probeGap = 100 * time.Millisecond

// ended takes a chain whose sends are over.
func (p *planner) ended(o outcome) {
	if o.unanswered() {
		p.link.doubted = append(p.link.doubted, o)
	} else {
		p.unsettled = append(p.unsettled, o)
	}
}

func (p *planner) planProbe() bool {
	l := &p.link
	if l.busy || len(l.doubted) == 0 && (l.up || p.stopping) || !p.stopping && !p.reached(l.probeAt) {
		return false
	}
	l.busy = true
	return true
}

func (p *planner) probed(up bool, now time.Time) {
	l, rest := &p.link, time.Duration(0)
	if l.failures++; up {
		l.failures = 0
	} else {
		rest = p.outage.After(l.failures)
	}
	for _, o := range l.doubted {
		if !up {
			o.err = nil
		}
		p.unsettled = append(p.unsettled, o)
	}
	p.woken = p.woken || !l.up
	l.up, l.busy, l.doubted, l.probeAt = up, false, nil, now.Add(max(rest, probeGap))
}
