package erasestore

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// Erasure names the rows to erase: those of a key, which is not empty, in one topic or in all.
type Erasure struct {
	Key, Topic string
	DryRun     bool
	Exact      bool // the key is the very bytes, whatever escapes it seems to hold
}

// Erased counts what an erasure has removed, or in a dry run would remove.
type Erased struct {
	Counters, Outbox, Parked, KeyHashes, Runs int64
	// RunCauses are the runs that the key's events enqueued, which stay without its hash.
	RunCauses int64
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
	keyAsHexHash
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
func Erase(ctx context.Context, s *store.Store, e Erasure) (erased Erased, err error) {
	subscriptions, err := inboxstore.KnownSubscriptions(ctx, s)
	if err != nil {
		return Erased{}, err
	}
	subscriptions = slices.DeleteFunc(subscriptions, func(sub inboxstore.Subscription) bool { return e.Topic != "" && e.Topic != sub.Topic })
	err = s.Transact(ctx, store.TxOptions{Name: "erase", IdleLimit: inboxstore.OperatorHold}, func(tx *store.Tx) (err error) {
		// Like a handler, an erasure takes these locks before the counter's.
		if err := inboxstore.EraseMarks(ctx, tx, subscriptions, e.Key); err != nil {
			return err
		}
		if erased, err = eraseRows(ctx, tx, e); err != nil {
			return err
		}
		if err := refuseErasure(ctx, tx, e); err != nil || !e.DryRun {
			return err
		}
		return errDryRun
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return Erased{}, err
	}
	return erased, nil
}

func eraseRows(ctx context.Context, tx *store.Tx, e Erasure) (erased Erased, err error) {
	for _, step := range []struct {
		query string
		form  keyForm
		count *int64
	}{
		{"erase_key_hashes", keyAsHash, &erased.KeyHashes},
		{"erase_parked", keyAsBytes, &erased.Parked},
		{"erase_runs", keyAsText, &erased.Runs},
		{"erase_run_causes", keyAsHexHash, &erased.RunCauses},
		{"erase_counters", keyAsText, &erased.Counters},
		{"erase_outbox", keyAsText, &erased.Outbox},
	} {
		if args, possible := erasureArgs(tx.Store(), e, step.form); possible {
			if *step.count, err = tx.Exec(ctx, queries.Named(step.query), args...); err != nil {
				return Erased{}, err
			}
		}
	}
	erased.RunsLeft, err = countOfKey(ctx, tx, e, "erase_count_runs", keyAsText)
	return erased, err
}

func refuseErasure(ctx context.Context, tx *store.Tx, e Erasure) error {
	var reasons []string
	for _, refusal := range eraseRefusals() {
		if count, err := countOfKey(ctx, tx, e, refusal.query, refusal.form); err != nil {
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

func countOfKey(ctx context.Context, tx *store.Tx, e Erasure, query string, form keyForm) (count int64, err error) {
	if args, possible := erasureArgs(tx.Store(), e, form); possible {
		count, _, err = store.First(ctx, tx, queries.Named(query), store.Single[int64], args...)
	}
	return count, err
}

// erasureArgs are the operands of an erase_ query, unless a column of that form cannot hold the key.
func erasureArgs(s *store.Store, e Erasure, form keyForm) (args []any, possible bool) {
	switch form {
	case keyAsBytes:
		return []any{[]byte(e.Key), e.Topic}, true
	case keyAsHash:
		return []any{inboxstore.KeyHash(e.Key), e.Topic}, true
	case keyAsHexHash:
		return []any{hex.EncodeToString(inboxstore.KeyHash(e.Key)), e.Topic}, true
	default:
		return []any{e.Key, e.Topic}, s.FitsTextColumn(e.Key)
	}
}
