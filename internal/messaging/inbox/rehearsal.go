package inbox

import (
	"context"
	"errors"
)

var errRehearsed = errors.New("the transaction was a rehearsal")

type rehearsalKey struct{}

// Rehearsing returns a context under which each event's first success is rolled back, as a crash
// before the commit would do. It lets users' tests find effects outside the transaction.
func Rehearsing(ctx context.Context) context.Context {
	return context.WithValue(ctx, rehearsalKey{}, true)
}

// rehearse fails if the transaction that has applied entries is to run again.
func rehearse(ctx context.Context, entries []*entry) (err error) {
	if ctx.Value(rehearsalKey{}) == nil {
		return nil
	}
	for _, e := range entries {
		if !e.rehearsed {
			e.rehearsed, err = true, errRehearsed
		}
	}
	return err
}
