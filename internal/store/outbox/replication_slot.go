package outboxstore

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/store"
)

// LoggedRows are pending rows whose commits lie before a position in PostgreSQL's write-ahead log.
type LoggedRows struct {
	Rows   []Ref
	Before int64
}

// ReadLoggedRows reads up to limit of the oldest pending rows, and then where the log ends.
func ReadLoggedRows(ctx context.Context, s *store.Store, limit int) (LoggedRows, error) {
	rows, err := store.Collect(ctx, s, queries.Named("oldest_pending"), func(r *Ref) []any { return []any{&r.Seq, &r.Fingerprint} }, limit)
	if len(rows) == 0 {
		return LoggedRows{}, err
	}
	end, err := LogEnd(ctx, s)
	if err != nil {
		return LoggedRows{}, err
	}
	return LoggedRows{Rows: rows, Before: end}, nil
}

// LogEnd returns where the write-ahead log ends.
func LogEnd(ctx context.Context, s *store.Store) (int64, error) {
	end, _, err := store.First(ctx, s, queries.Named("log_end"), store.Single[int64])
	return end, err
}

// SlotPosition returns how much of the log a replication slot's reader has confirmed.
func SlotPosition(ctx context.Context, s *store.Store, slot string) (int64, error) {
	position, exists, err := store.First(ctx, s, queries.Named("slot_position"), store.Single[int64], slot)
	if err == nil && !exists {
		err = fmt.Errorf("this database has no replication slot %q: start the connector", slot)
	}
	return position, err
}
