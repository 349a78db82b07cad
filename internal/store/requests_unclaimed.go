package store

import "context"

// FindRequest returns the request that has a key, without claiming the key or waiting for it.
func (tx *Tx) FindRequest(ctx context.Context, keyHash []byte) (earlier Request, found bool, err error) {
	return first(ctx, tx.store, tx, "find_request", func(r *Request) []any { return []any{&r.Hash, &r.Answer} }, keyHash)
}

// FreeRequestKey gives up a key that tx has claimed, so that tx can commit with no answer for it.
func (tx *Tx) FreeRequestKey(ctx context.Context, keyHash []byte) error {
	_, err := tx.store.exec(ctx, tx, "free_request", keyHash)
	return err
}
