package store

import (
	"context"
	"fmt"
)

// LoggedRows are pending rows whose commits lie before a place in PostgreSQL's write-ahead log.
type LoggedRows struct {
	Seqs   []int64
	before string
}

// LoggedRows reads up to limit of the oldest pending rows, and then where the log ends.
func (s *Store) LoggedRows(ctx context.Context, limit int) (LoggedRows, error) {
	seqs, err := collect(ctx, s, s.db, "oldest_pending", single[int64], limit)
	if len(seqs) == 0 {
		return LoggedRows{}, err
	}
	end, found, err := first(ctx, s, s.db, "log_end", single[string])
	if !found {
		return LoggedRows{}, err
	}
	return LoggedRows{Seqs: seqs, before: end}, nil
}

// SlotHasPassed reports whether a replication slot's reader has confirmed all of rows.
func (s *Store) SlotHasPassed(ctx context.Context, slot string, rows LoggedRows) (bool, error) {
	passed, exists, err := first(ctx, s, s.db, "slot_has_passed", single[bool], slot, rows.before)
	if err == nil && !exists {
		err = fmt.Errorf("this database has no replication slot %q: start the connector", slot)
	}
	return passed, err
}
