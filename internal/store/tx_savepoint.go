package store

import (
	"context"
	"errors"
)

// Attempt runs fn inside tx, and undoes its writes and its AfterCommit calls if it fails or
// panics. A conflict ends tx instead, so that Transact starts over.
func (tx *Tx) Attempt(ctx context.Context, fn func() error) (err error) {
	if _, err := tx.ExecContext(ctx, "SAVEPOINT millrace_attempt"); err != nil {
		return tx.Abort(err)
	}
	tx.mu.Lock()
	hooks := len(tx.afterCommit)
	tx.mu.Unlock()
	err = errors.New("panicked")
	defer func() {
		statement := "RELEASE millrace_attempt"
		if kind := tx.store.dialect.classify(err); kind == faultConflict || kind == faultOutage {
			_ = tx.Abort(err)
			return
		} else if err != nil {
			statement = "ROLLBACK TO millrace_attempt"
			tx.mu.Lock()
			tx.afterCommit = tx.afterCommit[:hooks]
			tx.mu.Unlock()
		}
		if _, failed := tx.ExecContext(context.WithoutCancel(ctx), statement); failed != nil {
			err = tx.Abort(errors.Join(err, failed))
		}
	}()
	return fn()
}

// Err is why tx can do no more work, or nil.
func (tx *Tx) Err(ctx context.Context) error { return tx.usable(ctx) }
