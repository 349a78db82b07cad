package runs

import (
	"math"
	"sync"

	runstore "github.com/millrace/millrace/internal/store/runs"
)

// isSuspectAt is how many crashes make a run a suspect: all but its last. Any sooner, and long
// healthy runs would have to take turns after a few unrelated crashes.
func (p Policy) isSuspectAt() int { return max(1, p.Crashes-1) }

// quarantine keeps a run that kills its process from failing others, since a crash is charged to
// every run that the process held. A suspect never runs beside another run that has crashed.
// Runs that have not go on meanwhile, so a long suspect does not stop the service.
type quarantine struct {
	mu                sync.Mutex
	crashed, suspects int // among the runs in hand
}

// terms says how many runs of a kind may be claimed now, and below how many crashes.
func (q *quarantine) terms(kind *Kind, next runstore.NextRun) (limit, crashes int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case next.Crashes >= kind.Crashes: // it will be failed, not started
		return 1, math.MaxInt32
	case q.suspects > 0:
		return kind.room(), 1
	case next.Crashes >= kind.isSuspectAt() && q.crashed == 0:
		return 1, math.MaxInt32
	}
	return kind.room(), kind.isSuspectAt()
}

// count adds a claim that starts, or with -1 one that has ended.
func (q *quarantine) count(kind *Kind, claim *Claim, change int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if claim.Crashes > 0 {
		q.crashed += change
	}
	if claim.Crashes >= kind.isSuspectAt() {
		q.suspects += change
	}
}
