// Package hunt finds the event or the run that kills its process.
//
// A death falls on all the work that was in flight. Work on which repeated deaths have fallen is a
// suspect, and each further death halves the company that it may keep. Only a suspect that was
// alone is given up. The inbox and the runs count the deaths, each in its own table.
package hunt

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/wait"
)

// Repeated is how many deaths make a suspect. One proves nothing, since anything may kill a process.
const Repeated = 2

const (
	// showsWithin is how long a run that has crashed keeps suspected events waiting. It may take hours.
	showsWithin = 30 * time.Second
	lookEvery   = 50 * time.Millisecond
)

// Half is the company of the suspects that died in a company of n.
func Half(n int) int { return (n + 1) / 2 }

// Company is how many may be in flight together, if that many deaths have fallen on one of them and
// the limit would be its end. It halves with each death, so that the last life is spent alone.
func Company(deaths, limit int) int {
	spare := max(0, limit-deaths-1)
	if spare > 0 && deaths < Repeated {
		return math.MaxInt32
	}
	return 1 << min(spare, 30)
}

// Hunt holds the places of a process's work on which deaths have fallen. Other work needs none.
type Hunt struct {
	// turn admits one trial at a time.
	turn chan struct{}

	mu     sync.Mutex
	places []*place
}

type place struct {
	company int
	since   time.Time
}

// New returns a hunt with no suspects.
func New() *Hunt { return &Hunt{turn: make(chan struct{}, 1)} }

// Join gives a place, unless that would put its holder or another in too large a company.
func (h *Hunt) Join(company int) (leave func(), joined bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	crowds := func(p *place) bool { return len(h.places) >= min(company, p.company) }
	return h.addUnless(crowds, company)
}

// Trial waits for a place that has no company, other than long work that has lives to spare. The next
// trial waits for as long again as this one took, so that suspects that hang leave others half of the time.
func (h *Hunt) Trial(ctx context.Context) (leave func(), err error) {
	select {
	case h.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	inTheWay := func(p *place) bool { return p.company == 1 || time.Since(p.since) < showsWithin }
	for {
		h.mu.Lock()
		vacate, joined := h.addUnless(inTheWay, 1)
		h.mu.Unlock()
		if began := time.Now(); joined {
			return func() {
				vacate()
				time.AfterFunc(time.Since(began), func() { <-h.turn })
			}, nil
		} else if !wait.Sleep(ctx, lookEvery) {
			<-h.turn
			return nil, context.Cause(ctx)
		}
	}
}

// addUnless is called with mu held.
func (h *Hunt) addUnless(objects func(*place) bool, company int) (leave func(), added bool) {
	if slices.ContainsFunc(h.places, objects) {
		return nil, false
	}
	own := &place{company: company, since: time.Now()}
	h.places = append(h.places, own)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.places = slices.DeleteFunc(h.places, func(p *place) bool { return p == own })
	}, true
}
