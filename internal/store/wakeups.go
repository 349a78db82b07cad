package store

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/wait"
)

// Work is something that a commit can leave for a background loop.
type Work string

// The kinds of work. Other processes see these names.
const (
	Events Work = "events"
	Runs   Work = "runs"
)

func allWork() []Work { return []Work{Events, Runs} }

// wakeAll makes up for the hints that were missed while nobody listened.
func wakeAll(woken func(Work)) {
	for _, work := range allWork() {
		woken(work)
	}
}

// Wakeups tells loops in this process and in others that there is work. It is only a
// hint: every loop also polls.
type Wakeups struct {
	store         *Store
	log           *slog.Logger
	local, remote map[Work]wait.Signal
	unannounced   map[Work]*atomic.Int32 // commits since the last hint to other processes
	// ForwardsHere is set while this process forwards, when its peers need not be woken.
	ForwardsHere atomic.Bool
}

// NewWakeups returns wake-ups that reach other processes once Announce runs.
func NewWakeups(s *Store, log *slog.Logger) *Wakeups {
	w := &Wakeups{store: s, log: log, local: map[Work]wait.Signal{}, remote: map[Work]wait.Signal{}, unannounced: map[Work]*atomic.Int32{}}
	for _, work := range allWork() {
		w.local[work], w.remote[work], w.unannounced[work] = wait.NewSignal(), wait.NewSignal(), new(atomic.Int32)
	}
	return w
}

// Signal returns what the one loop that does work waits on.
func (w *Wakeups) Signal(work Work) wait.Signal { return w.local[work] }

// Committed says that a commit has left work. It never blocks.
func (w *Wakeups) Committed(work Work) {
	w.local[work].Raise()
	if work != Events || !w.ForwardsHere.Load() {
		w.unannounced[work].Add(1)
		w.remote[work].Raise()
	}
}

// Announce passes hints to other processes until ctx ends, and then the last ones. It does
// so after the commit, because a NOTIFY inside it would make all writers take turns.
func (w *Wakeups) Announce(ctx context.Context) {
	finishing, cancel := wait.Outlive(ctx, time.Second)
	defer cancel()
	var loops sync.WaitGroup
	defer loops.Wait()
	for work, due := range w.remote {
		loops.Go(func() {
			for ctx.Err() == nil || len(due) > 0 {
				select {
				case <-due:
					next := time.Now().Add(wait.Gather(int(w.unannounced[work].Swap(0))))
					w.store.Nudge(finishing, work)
					wait.Sleep(ctx, time.Until(next))
				case <-ctx.Done():
				}
			}
		})
	}
}

// Nudge wakes other processes once.
func (s *Store) Nudge(ctx context.Context, work Work) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = s.dialect.announce(ctx, work) // they also poll
}

// Listen receives other processes' hints until ctx ends.
func (w *Wakeups) Listen(ctx context.Context) {
	backoff := wait.Backoff{Min: 100 * time.Millisecond, Max: 5 * time.Second}
	for failures := 1; ; failures++ {
		started := time.Now()
		err := w.store.dialect.listen(ctx, func(work Work) { w.local[work].Raise() })
		if errors.Is(err, ErrPooled) {
			w.log.Info("the database is behind a pooler, so other processes' commits are found by polling")
			return
		}
		if time.Since(started) > backoff.Max {
			failures = 1
		}
		if !wait.Sleep(ctx, backoff.After(failures)) {
			return
		}
		w.log.Warn("cannot listen for other processes' commits; polling meanwhile", "error", err)
	}
}
