package forwarder

import (
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// slotBatch is how many rows can be recorded for each of Debezium's offset flushes.
	slotBatch = 200_000
	slotPoll  = 250 * time.Millisecond
)

// followSlot sends nothing. Debezium reads the outbox from the write-ahead log, and this records
// rows as sent once its slot has passed them, so that alarms and retention work as ever.
func (f *Forwarder) followSlot(ctx context.Context) {
	var waiting store.LoggedRows
	for wait.Sleep(ctx, slotPoll) {
		bounded, cancel := context.WithTimeout(ctx, time.Minute)
		err := f.settleLogged(bounded, &waiting)
		cancel()
		if err != nil && ctx.Err() == nil {
			f.Telemetry.Quiet.Warn("cannot follow forwarder.debezium_slot; trying again", "error", telemetry.ErrorText(err))
		}
	}
}

func (f *Forwarder) settleLogged(ctx context.Context, waiting *store.LoggedRows) (err error) {
	if len(waiting.Seqs) > 0 {
		if passed, err := f.Store.SlotHasPassed(ctx, f.Config.DebeziumSlot, *waiting); !passed {
			return err
		}
		for seqs := range slices.Chunk(waiting.Seqs, claimRows) {
			if err := f.recordSent(ctx, seqs); err != nil {
				return err
			}
		}
	}
	*waiting, err = f.Store.LoggedRows(ctx, slotBatch)
	return err
}
