package admin

import (
	"context"
	"errors"
	"maps"
	"time"

	warningstore "github.com/millrace/millrace/internal/store/warnings"
	"github.com/millrace/millrace/internal/wait"
)

// heartbeat is what this process has told the database and the log.
type heartbeat struct {
	*Monitor
	stalls     map[string]bool // the loops that have a warning
	neighbours map[string]bool // the other services in the schema
}

// Heartbeat records this service and its stalls in the database until ctx ends, and logs any
// other service that does so there. It waits until something else has checked the schema.
func (m *Monitor) Heartbeat(ctx context.Context) {
	h := heartbeat{Monitor: m, stalls: map[string]bool{}}
	var due time.Time
	var tried map[string]bool
	for wait.Sleep(ctx, time.Second) {
		warnings, loops := []warningstore.Warning{}, map[string]bool{}
		for _, stall := range m.telemetry.Stalls.Current() {
			warnings, loops[stall.Loop] = append(warnings, warningstore.Warning{Kind: warningstore.Stalled, Loop: stall.Loop, Cause: stall.Cause}), true
		}
		if !m.Store.SchemaKnown() || (time.Now().Before(due) && maps.Equal(loops, tried)) {
			continue
		}
		bounded, cancel := context.WithTimeout(ctx, lookTimeout)
		err := errors.Join(h.announce(bounded), h.share(bounded, warnings))
		cancel()
		due, tried = time.Now().Add(warningstore.WarningRefresh), loops
		if err != nil { // the loops that do the work report an outage
			due = time.Now().Add(lookTimeout)
		}
	}
}

func (h *heartbeat) announce(ctx context.Context) error {
	if err := warningstore.NoteService(ctx, h.Store, h.Config.Service); err != nil {
		return err
	}
	warnings, err := h.Warnings(ctx)
	if err != nil {
		return err
	}
	neighbours := map[string]bool{}
	for _, w := range warnings {
		if w.Kind != warningstore.SharedSchema {
			continue
		}
		if neighbours[w.OtherService] = true; !h.neighbours[w.OtherService] {
			h.telemetry.Log.Warn("another service uses the same tables: "+w.Remedy, "other_service", w.OtherService)
		}
	}
	h.neighbours = neighbours
	return nil
}

// share raises the warnings of the loops that are stalled, and clears those of the ones that were.
func (h *heartbeat) share(ctx context.Context, stalled []warningstore.Warning) error {
	ended := maps.Clone(h.stalls)
	for _, w := range stalled {
		delete(ended, w.Loop)
		h.stalls[w.Loop] = true
		if err := warningstore.RaiseWarning(ctx, h.Store, w); err != nil {
			return err
		}
	}
	for loop := range ended {
		if err := warningstore.ClearWarning(ctx, h.Store, warningstore.Warning{Kind: warningstore.Stalled, Loop: loop}); err != nil {
			return err
		}
		delete(h.stalls, loop)
	}
	return nil
}
