package store

import (
	"context"
	"time"
)

// ExpiredRequests are the records of requests whose keys are free again.
const ExpiredRequests Retained = "prune_requests"

// Request is the record of an HTTP request that was answered.
type Request struct{ Hash, Answer []byte }

// ClaimRequestKey holds the key for tx, or returns the request that has it.
func (tx *Tx) ClaimRequestKey(ctx context.Context, keyHash, requestHash []byte, keep time.Duration) (earlier Request, taken bool, err error) {
	if claimed, err := tx.store.exec(ctx, tx, "claim_request", keyHash, requestHash, keep.Seconds()); err != nil || claimed > 0 {
		return Request{}, false, err
	}
	return first(ctx, tx.store, tx, "read_request", func(r *Request) []any { return []any{&r.Hash, &r.Answer} }, keyHash)
}

// AnswerRequest completes the record of a key that tx has claimed.
func (tx *Tx) AnswerRequest(ctx context.Context, keyHash, answer []byte) error {
	return tx.changeOne(ctx, "answer_request", keyHash, answer)
}

// FindRequest returns the request that has a key, without claiming the key or waiting for it.
func (tx *Tx) FindRequest(ctx context.Context, keyHash []byte) (earlier Request, found bool, err error) {
	return first(ctx, tx.store, tx, "find_request", func(r *Request) []any { return []any{&r.Hash, &r.Answer} }, keyHash)
}

// FreeRequestKey gives up a key that tx has claimed, so that tx can commit with no answer for it.
func (tx *Tx) FreeRequestKey(ctx context.Context, keyHash []byte) error {
	_, err := tx.store.exec(ctx, tx, "free_request", keyHash)
	return err
}
