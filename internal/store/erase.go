package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Erasure names the rows to erase: those of a key, which is not empty, in one topic or in all.
type Erasure struct {
	Key, Topic string
	DryRun     bool
}

// Erased counts what an erasure has removed, or in a dry run would remove.
type Erased struct {
	Counters, Outbox, Parked, KeyHashes, Runs int64
	// RunsLeft have the key as their unique key, and stay.
	RunsLeft int64
}

// ErrKeyInUse marks an erasure that was refused.
var ErrKeyInUse = errors.New("nothing was erased")

var errDryRun = errors.New("a dry run is rolled back")

// keyForm is how a table holds a key.
type keyForm int

const (
	keyAsText keyForm = iota
	keyAsBytes
	keyAsHash
)

// eraseRefusal is a query that counts the rows that forbid an erasure, and what to say of so many.
type eraseRefusal struct {
	query  string
	form   keyForm
	reason string
}

// eraseRefusals are in the order in which an event moves, so that none slips between two counts.
func eraseRefusals() []eraseRefusal {
	return []eraseRefusal{
		{"erase_count_delayed", keyAsText, "the key has delayed events (%d): wait until they are sent, or use `millrace delayed cancel`"},
		{"erase_count_pending", keyAsText, "the key has pending events (%d): wait until they are sent, or use `millrace outbox skip`"},
		{"erase_count_parked", keyAsBytes, "the key has parked events (%d): use `millrace inbox retry` or `millrace inbox skip`"},
		{"erase_count_latecomers", keyAsText, "the key got new rows meanwhile (%d): try again"},
	}
}

// Erase removes a key's rows in one transaction, or fails with ErrKeyInUse. It deletes first and looks
// for refusals afterwards: only then does it hold the locks that keep the answer true.
func (s *Store) Erase(ctx context.Context, e Erasure) (erased Erased, err error) {
	subscriptions, err := s.KnownSubscriptions(ctx)
	if err != nil {
		return Erased{}, err
	}
	err = s.Transact(ctx, TxOptions{Name: "erase", IdleLimit: operatorHold}, func(tx *Tx) (err error) {
		if err := tx.holdUpHandlers(ctx, e, subscriptions); err != nil {
			return err
		}
		if erased, err = tx.eraseRows(ctx, e); err != nil {
			return err
		}
		if err := tx.refuseErasure(ctx, e); err != nil || !e.DryRun {
			return err
		}
		return errDryRun
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return Erased{}, err
	}
	return erased, nil
}

// holdUpHandlers waits for those that are applying or parking an event of the key, and keeps others
// from starting. Like them, an erasure takes these locks before the counter's.
func (tx *Tx) holdUpHandlers(ctx context.Context, e Erasure, subscriptions []Subscription) error {
	var aggregates []string
	for _, sub := range subscriptions {
		if e.Topic == "" || e.Topic == sub.Topic {
			aggregates = append(aggregates, string(sub.aggregate(Delivery{Key: e.Key})))
		}
	}
	slices.Sort(aggregates)
	for _, aggregate := range aggregates {
		if err := tx.lockAggregate(ctx, Aggregate(aggregate), operatorHold); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) eraseRows(ctx context.Context, e Erasure) (erased Erased, err error) {
	for _, step := range []struct {
		query string
		form  keyForm
		count *int64
	}{
		{"erase_key_hashes", keyAsHash, &erased.KeyHashes},
		{"erase_parked", keyAsBytes, &erased.Parked},
		{"erase_runs", keyAsText, &erased.Runs},
		{"erase_counters", keyAsText, &erased.Counters},
		{"erase_outbox", keyAsText, &erased.Outbox},
	} {
		if args, possible := tx.store.erasureArgs(e, step.form); possible {
			if *step.count, err = tx.store.exec(ctx, tx, step.query, args...); err != nil {
				return Erased{}, err
			}
		}
	}
	erased.RunsLeft, err = tx.countOfKey(ctx, e, "erase_count_runs", keyAsText)
	return erased, err
}

func (tx *Tx) refuseErasure(ctx context.Context, e Erasure) error {
	var reasons []string
	for _, refusal := range eraseRefusals() {
		if count, err := tx.countOfKey(ctx, e, refusal.query, refusal.form); err != nil {
			return err
		} else if count > 0 {
			reasons = append(reasons, fmt.Sprintf(refusal.reason, count))
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrKeyInUse, strings.Join(reasons, "; "))
}

func (tx *Tx) countOfKey(ctx context.Context, e Erasure, query string, form keyForm) (count int64, err error) {
	if args, possible := tx.store.erasureArgs(e, form); possible {
		count, _, err = first(ctx, tx.store, tx, query, single[int64], args...)
	}
	return count, err
}

// erasureArgs are the operands of an erase_ query, unless a column of that form cannot hold the key.
func (s *Store) erasureArgs(e Erasure, form keyForm) (args []any, possible bool) {
	switch form {
	case keyAsBytes:
		return []any{[]byte(e.Key), e.Topic}, true
	case keyAsHash:
		return []any{keyHash(e.Key), e.Topic}, true
	default:
		return []any{e.Key, e.Topic}, s.fitsTextColumn(e.Key)
	}
}
