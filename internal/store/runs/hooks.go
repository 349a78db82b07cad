package runstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// OwedHook is a failed run whose failure hook has yet to commit. Its lease only names it.
type OwedHook struct {
	Run
	LastError string
	Tries     int // before this one
}

// ClaimHook takes the kind's next owed hook that is due, and keeps peers from it for hold(tries).
// That only saves them work: it is SettleHook that makes a hook commit once.
func ClaimHook(ctx context.Context, s *store.Store, kind string, hold func(tries int) time.Duration) (OwedHook, bool, error) {
	owed, found, err := store.First(ctx, s, queries.Named("next_hook"), func(h *OwedHook) []any {
		return []any{&h.Lease.seq, &h.ID, &h.Kind, &h.Headers, &h.Args, &h.Failures, &h.LastError, &h.Tries}
	}, kind)
	if !found {
		return owed, false, err
	}
	claimed, err := s.Write(ctx, queries.Named("claim_hook"), owed.Lease.seq, owed.Tries, hold(owed.Tries+1).Seconds())
	return owed, claimed > 0, err
}

// SettleHook reports whether the run owes its hook. If so, it owes none once tx commits, and is locked until then.
func SettleHook(ctx context.Context, tx *store.Tx, l RunLease) (owed bool, err error) {
	changed, err := tx.Exec(ctx, queries.Named("settle_hook"), l.seq)
	return changed > 0, err
}

// FailHook records why a claimed try failed, and when the next is due.
func FailHook(ctx context.Context, s *store.Store, owed OwedHook, cause string, wait time.Duration) error {
	_, err := s.Write(ctx, queries.Named("fail_hook"), owed.Lease.seq, owed.Tries+1, s.Storable(cause), wait.Seconds())
	return err
}
