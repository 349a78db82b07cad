package forwarder

import (
	"context"
	"slices"
	"time"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

const (
	// slotBatch is how many rows can be recorded for every two of Debezium's offset flushes.
	slotBatch = 200_000
	slotPoll  = 250 * time.Millisecond
)

// slotWait holds rows until a slot's position proves that they were sent.
type slotWait struct {
	outboxstore.LoggedRows
	passedAt int64 // the first position seen beyond the rows
}

// provenBy needs the slot to pass the rows and then move again. A new slot starts beyond all
// earlier rows, and stays there until the snapshot that sends them is acknowledged.
func (w *slotWait) provenBy(position int64) bool {
	if w.passedAt == 0 && position >= w.Before {
		w.passedAt = position
	}
	return w.passedAt != 0 && position > w.passedAt
}

// followSlot sends nothing. Debezium reads the outbox from the write-ahead log, and this records
// rows as sent once its slot has passed them, so that alarms and retention work as ever.
func (f *Forwarder) followSlot(ctx context.Context) {
	var waiting slotWait
	f.Telemetry.Loop("following Debezium's slot", "cannot follow forwarder.debezium_slot; trying again").Repeat(ctx, nil, func() (time.Duration, error) {
		bounded, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		err := f.settleLogged(bounded, &waiting)
		if err != nil {
			waiting.passedAt = 0 // The slot may be another by the next look.
		}
		return slotPoll, err
	})
}

func (f *Forwarder) settleLogged(ctx context.Context, waiting *slotWait) error {
	if len(waiting.Rows) > 0 {
		end, err := outboxstore.LogEnd(ctx, f.Store)
		if err != nil {
			return err
		} else if end < waiting.Before { // a restore, after which the log may never get there again
			waiting.Rows = nil
		}
	}
	if len(waiting.Rows) > 0 {
		position, err := outboxstore.SlotPosition(ctx, f.Store, f.Config.DebeziumSlot)
		if err != nil || !waiting.provenBy(position) {
			return err
		}
		for rows := range slices.Chunk(waiting.Rows, claimRows) {
			if err := f.recordSent(ctx, rows); err != nil {
				return err
			}
		}
	}
	rows, err := outboxstore.ReadLoggedRows(ctx, f.Store, slotBatch)
	*waiting = slotWait{LoggedRows: rows}
	return err
}
