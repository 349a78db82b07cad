package runs

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// successes stores in one statement the runs that succeed while the statement before is under way. None waits for company.
type successes struct {
	mu   sync.Mutex
	last *successBatch
}

type successBatch struct {
	leases []runstore.RunLease
	closed bool // to more runs
	done   chan struct{}
	stored map[runstore.RunLease]bool
}

// store reports whether the run's success was stored, within limit. If not, the caller records it alone, and so learns why.
func (s *successes) store(ctx context.Context, in *store.Store, lease runstore.RunLease, limit time.Duration) bool {
	batch, before, first := s.join(lease)
	if first {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
		defer cancel()
		if before != nil {
			<-before.done // its limit began earlier
		}
		s.mu.Lock()
		batch.closed = true
		s.mu.Unlock()
		batch.stored, _ = runstore.SucceedRuns(ctx, in, batch.leases)
		close(batch.done)
	}
	<-batch.done
	return batch.stored[lease]
}

// join adds a run to the open batch. The first to join it must store it, after the batch before.
func (s *successes) join(lease runstore.RunLease) (batch, before *successBatch, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if first = s.last == nil || s.last.closed; first {
		before, s.last = s.last, &successBatch{done: make(chan struct{})}
	}
	s.last.leases = append(s.last.leases, lease)
	return s.last, before, first
}
