package store

import (
	"context"
	"fmt"
)

// LoggedRows are pending rows whose commits lie before a position in PostgreSQL's write-ahead log.
type LoggedRows struct {
	Seqs   []int64
	Before int64
}

// HasReplicationSlots reports whether the database has the log that LoggedRows and SlotPosition read.
func (s *Store) HasReplicationSlots() bool { return s.dialect.hasReplicationSlots() }

// LoggedRows reads up to limit of the oldest pending rows, and then where the log ends.
func (s *Store) LoggedRows(ctx context.Context, limit int) (LoggedRows, error) {
	seqs, err := collect(ctx, s, s.db, "oldest_pending", single[int64], limit)
	if len(seqs) == 0 {
		return LoggedRows{}, err
	}
	end, found, err := first(ctx, s, s.db, "log_end", single[int64])
	if !found {
		return LoggedRows{}, err
	}
	return LoggedRows{Seqs: seqs, Before: end}, nil
}

// SlotPosition returns how much of the log a replication slot's reader has confirmed.
func (s *Store) SlotPosition(ctx context.Context, slot string) (int64, error) {
	position, exists, err := first(ctx, s, s.db, "slot_position", single[int64], slot)
	if err == nil && !exists {
		err = fmt.Errorf("this database has no replication slot %q: start the connector", slot)
	}
	return position, err
}
