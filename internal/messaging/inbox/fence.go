package inbox

import (
	"context"
	"sync/atomic"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
)

// fence keeps a session's waiting events out of a database that has come back older, where they would go before
// those that must be read again. It costs a statement only after a transaction has failed.
type fence struct {
	check    messaging.DatabaseCheck
	failures *atomic.Int64 // the inbox's
	passedAt atomic.Int64
}

// pass lets everything through a nil fence.
func (f *fence) pass(ctx context.Context, tx *store.Tx) error {
	if f == nil {
		return nil
	}
	failures := f.failures.Load()
	if failures == f.passedAt.Load() {
		return nil
	}
	err := f.check(ctx, tx)
	if err == nil {
		f.passedAt.Store(failures)
	}
	return err
}
