package telemetry

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// forgetAfter is how long a watch is believed after its last failure. Its loop may have ended.
const forgetAfter = 5 * time.Minute

// Stalls raises an alarm for each loop that keeps failing. It needs no database.
type Stalls struct {
	// After is how long a loop may fail without an alarm. Set it before the first watch.
	After time.Duration

	log   *slog.Logger
	gauge *prometheus.GaugeVec

	mu sync.Mutex
	// lasting has the watches that have failed for longer than After, by loop.
	lasting map[string]map[*Watch]Stall
}

// Stall is a loop that has failed for too long, and its last error.
type Stall struct {
	Loop, Cause string
	seen        time.Time
}

// Watch follows one worker of a loop. It is safe for concurrent use, and needs no closing.
type Watch struct {
	stalls      *Stalls
	loop        string
	failing     atomic.Bool
	first, last time.Time // of the current failures, under stalls.mu
}

// Watch returns a new watch. The name of the loop becomes a label, so it holds no key or id.
// A loop is stalled while any of its watches is.
func (s *Stalls) Watch(loop string) *Watch { return &Watch{stalls: s, loop: loop} }

// Failed notes an attempt that made no progress.
func (w *Watch) Failed(err error) {
	s, now, cause := w.stalls, time.Now(), ErrorText(err)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !w.failing.Swap(true) || now.Sub(w.last) > forgetAfter {
		w.first = now
	}
	w.last = now
	if now.Sub(w.first) <= s.After {
		return
	}
	if s.lasting[w.loop] == nil {
		s.lasting[w.loop] = map[*Watch]Stall{}
		s.gauge.WithLabelValues(w.loop).Set(1)
		s.log.Error("alarm raised", "alarm", "stall", "loop", w.loop, "cause", cause)
	}
	s.lasting[w.loop][w] = Stall{Loop: w.loop, Cause: cause, seen: now}
}

// Passed notes progress, or that the worker has stopped and no longer needs any.
func (w *Watch) Passed() {
	if !w.failing.Load() {
		return
	}
	w.stalls.mu.Lock()
	defer w.stalls.mu.Unlock()
	w.stalls.drop(w)
}

func (s *Stalls) drop(w *Watch) {
	w.failing.Store(false)
	watches, raised := s.lasting[w.loop]
	delete(watches, w)
	if raised && len(watches) == 0 {
		delete(s.lasting, w.loop)
		s.gauge.WithLabelValues(w.loop).Set(0)
		s.log.Info("alarm cleared", "alarm", "stall", "loop", w.loop)
	}
}

// Current forgets the watches that have gone quiet, and lists the loops that are still stalled.
func (s *Stalls) Current() (stalled []Stall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, watches := range s.lasting {
		for w, stall := range watches {
			if time.Since(stall.seen) > forgetAfter {
				s.drop(w)
			}
		}
		if len(watches) > 0 {
			stalled = append(stalled, slices.MaxFunc(slices.Collect(maps.Values(watches)), func(a, b Stall) int { return a.seen.Compare(b.seen) }))
		}
	}
	slices.SortFunc(stalled, func(a, b Stall) int { return cmp.Compare(a.Loop, b.Loop) })
	return stalled
}
