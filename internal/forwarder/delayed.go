package forwarder

import (
	"context"
	"time"

	delayedstore "github.com/millrace/millrace/internal/store/delayed"
)

const (
	// delayedPoll bounds how late an event is found that another process has set for the near future.
	delayedPoll = 500 * time.Millisecond
	// delayedGap lets events that fall due one after another share a transaction.
	delayedGap = 25 * time.Millisecond
)

// moveDelayed puts delayed events into the outbox as they fall due, until ctx ends.
func (f *Forwarder) moveDelayed(ctx context.Context) {
	f.Telemetry.Loop("moving delayed events", "cannot move delayed events; trying again").Repeat(ctx, nil, func() (time.Duration, error) {
		started := time.Now()
		moved, next, err := delayedstore.MoveDueInParts(ctx, f.Store, f.Wake.Raise)
		if err != nil {
			return delayedPoll, err
		}
		if moved == 0 && next == 0 { // all that is due is in others' hands, and looking must not cost much
			next = 4 * time.Since(started)
		}
		return min(max(next, delayedGap), delayedPoll), nil
	})
}
