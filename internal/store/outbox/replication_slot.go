package outboxstore

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/store"
)

// LoggedRows are pending rows whose commits lie before a position in PostgreSQL's write-ahead log.
type LoggedRows struct {
	Seqs   []int64
	Before int64
}

// ReadLoggedRows reads up to limit of the oldest pending rows, and then where the log ends.
func ReadLoggedRows(ctx context.Context, s *store.Store, limit int) (LoggedRows, error) {
	seqs, err := store.Collect(ctx, s, queries.Named("oldest_pending"), store.Single[int64], limit)
	if len(seqs) == 0 {
		return LoggedRows{}, err
	}
	end, found, err := store.First(ctx, s, queries.Named("log_end"), store.Single[int64])
	if !found {
		return LoggedRows{}, err
	}
	return LoggedRows{Seqs: seqs, Before: end}, nil
}

// SlotPosition returns how much of the log a replication slot's reader has confirmed.
func SlotPosition(ctx context.Context, s *store.Store, slot string) (int64, error) {
	position, exists, err := store.First(ctx, s, queries.Named("slot_position"), store.Single[int64], slot)
	if err == nil && !exists {
		err = fmt.Errorf("this database has no replication slot %q: start the connector", slot)
	}
	return position, err
}
