package inbox

import (
	"context"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// loadSalt reads the subscription's salt unless it is known. The salt changes only while the consumer
// is paused, so whatever starts to handle events calls forgetSalt first.
func (in *Inbox) loadSalt(ctx context.Context, tx *store.Tx) error {
	if !in.saltKnown.Load() {
		salt, err := inboxstore.Salt(ctx, tx, in.Subscription)
		if err != nil {
			return err
		}
		in.salt.Store(&salt)
		in.saltKnown.Store(true)
	}
	return nil
}

func (in *Inbox) forgetSalt() { in.saltKnown.Store(false) }

// causeOf is for one call of the handler, in a transaction that has loaded the salt.
func (in *Inbox) causeOf(e *entry) *messaging.Cause {
	return messaging.EventCause(e.identity, *in.salt.Load(), e.Delivery)
}
