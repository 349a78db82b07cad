package requeststore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/store/pqconn"
)

// Request is the record of an HTTP request that was answered.
type Request struct{ Hash, Answer []byte }

// Every request runs these statements, so they are kept prepared, and in the way of a user's: a plan that
// was made for a small table is then dropped within seconds, and cannot have a burst of requests scan it.

// ClaimRequestKey holds the key for tx, or returns the request that has it.
func ClaimRequestKey(ctx context.Context, tx *store.Tx, keyHash, requestHash []byte, keep time.Duration) (earlier Request, taken bool, err error) {
	ctx = pqconn.Keep(ctx)
	if claimed, err := tx.Exec(ctx, queries.Named("claim_request"), keyHash, requestHash, keep.Seconds(),
		store.TimeArg(store.EarliestAfter(keep)), store.TimeArg(store.LatestNow())); err != nil || claimed > 0 {
		return Request{}, false, err
	}
	return store.First(ctx, tx, queries.Named("read_request"), func(r *Request) []any { return []any{&r.Hash, &r.Answer} }, keyHash)
}

// AnswerRequest completes the record of a key that tx has claimed.
func AnswerRequest(ctx context.Context, tx *store.Tx, keyHash, answer []byte) error {
	return tx.Change(pqconn.Keep(ctx), 1, queries.Named("answer_request"), keyHash, answer)
}

// FindRequest returns the request that has a key, without claiming the key or waiting for it.
func FindRequest(ctx context.Context, tx *store.Tx, keyHash []byte) (earlier Request, found bool, err error) {
	return store.First(pqconn.Keep(ctx), tx, queries.Named("find_request"), func(r *Request) []any { return []any{&r.Hash, &r.Answer} },
		keyHash, store.TimeArg(store.LatestNow()))
}

// FreeRequestKey gives up a key that tx has claimed, so that tx can commit with no answer for it.
func FreeRequestKey(ctx context.Context, tx *store.Tx, keyHash []byte) error {
	_, err := tx.Exec(ctx, queries.Named("free_request"), keyHash)
	return err
}
