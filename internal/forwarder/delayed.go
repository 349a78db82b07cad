package forwarder

import (
	"context"
	"time"

	delayedstore "github.com/millrace/millrace/internal/store/delayed"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// delayedPoll bounds how late an event is found that another process has set for the near future.
	delayedPoll = 500 * time.Millisecond
	// delayedGap lets events that fall due one after another share a transaction.
	delayedGap = 25 * time.Millisecond
)

// moveDelayed puts delayed events into the outbox as they fall due, until ctx ends.
func (f *Forwarder) moveDelayed(ctx context.Context) {
	stall := f.Telemetry.Stalls.Watch("moving delayed events")
	defer stall.Passed()
	for rest := time.Duration(0); wait.Sleep(ctx, rest); {
		started := time.Now()
		moved, next, err := delayedstore.MoveDueInParts(ctx, f.Store, f.Wake.Raise)
		if moved == 0 && next == 0 { // all that is due is in others' hands, and looking must not cost much
			next = 4 * time.Since(started)
		}
		if rest = min(max(next, delayedGap), delayedPoll); err == nil {
			stall.Passed()
		} else if ctx.Err() == nil {
			rest = delayedPoll
			stall.Failed(err)
			f.Telemetry.Quiet.Warn("cannot move delayed events; trying again", "error", telemetry.ErrorText(err))
		}
	}
}
