package forwarder

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// probeMemory is how long one probe answers for the sends that fail around it.
const probeMemory = 100 * time.Millisecond

// outageBackoff paces the attempts to reach a server that is down.
func (f *Forwarder) outageBackoff() wait.Backoff {
	return wait.Backoff(f.Config.Backoff).Capped(2 * time.Second)
}

// link knows whether the broker is up. One that is down is one fact, not a failure of every
// row: claims pause, and no row spends an attempt.
type link struct {
	*Forwarder
	up       atomic.Bool
	mu       sync.Mutex // held through a probe, so that its callers share it
	probedAt time.Time
	paused   bool
}

func newLink(f *Forwarder) *link { return &link{Forwarder: f} }

// probe reports whether the broker is up.
func (l *link) probe(ctx context.Context) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.probedAt) < probeMemory {
		return l.up.Load()
	}
	err := l.Destination.Probe(ctx)
	l.probedAt = time.Now()
	l.up.Store(err == nil)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		l.paused = true
		l.Telemetry.Metrics.Paused.Set(1)
		l.Telemetry.Quiet.Warn("cannot reach the broker; events wait in the outbox", "error", telemetry.ErrorText(err))
	case l.paused:
		l.paused = false
		l.Telemetry.Metrics.Paused.Set(0)
		l.Telemetry.Log.Info("the broker is back; forwarding resumes")
	}
	return err == nil
}

// awaitUp waits until the broker is up, and reports false if ctx has ended.
func (l *link) awaitUp(ctx context.Context) bool {
	for failures := 1; !l.up.Load() && !l.probe(ctx); failures++ {
		if !wait.Sleep(ctx, max(probeMemory, l.outageBackoff().After(failures))) {
			return false
		}
	}
	return ctx.Err() == nil
}
