package store

import (
	"context"
	"time"
)

// OwedHook is a failed run whose failure hook has yet to commit. Its lease only names it.
type OwedHook struct {
	Run
	LastError string
	Tries     int // before this one
}

// ClaimHook takes the kind's next owed hook that is due, and keeps peers from it for hold(tries).
// That only saves them work: it is SettleHook that makes a hook commit once.
func (s *Store) ClaimHook(ctx context.Context, kind string, hold func(tries int) time.Duration) (OwedHook, bool, error) {
	owed, found, err := first(ctx, s, s.db, "next_hook", func(h *OwedHook) []any {
		return []any{&h.Lease.seq, &h.ID, &h.Kind, &h.Headers, &h.Args, &h.Failures, &h.LastError, &h.Tries}
	}, kind)
	if !found {
		return owed, false, err
	}
	claimed, err := s.write(ctx, "claim_hook", owed.Lease.seq, owed.Tries, hold(owed.Tries+1).Seconds())
	return owed, claimed > 0, err
}

// SettleHook reports whether the run owes its hook. If so, it owes none once tx commits, and is locked until then.
func (tx *Tx) SettleHook(ctx context.Context, l RunLease) (owed bool, err error) {
	changed, err := tx.store.exec(ctx, tx, "settle_hook", l.seq)
	return changed > 0, err
}

// FailHook records why a claimed try failed, and when the next is due.
func (s *Store) FailHook(ctx context.Context, owed OwedHook, cause string, wait time.Duration) error {
	_, err := s.write(ctx, "fail_hook", owed.Lease.seq, owed.Tries+1, s.storable(cause), wait.Seconds())
	return err
}
