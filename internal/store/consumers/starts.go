package consumerstore

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// Start is what the inbox is told of where a subscription begins.
type Start struct {
	// At, unless zero, has a replay of older events passed over.
	At time.Time
	// FromFirstEvent has each aggregate begin at position 1.
	FromFirstEvent bool
	// Forgetting gives new ids to what the handler publishes and enqueues from now on.
	Forgetting bool
}

// ChosenStart returns the At of the last start that was written.
func ChosenStart(ctx context.Context, s *store.Store, sub inboxstore.Subscription) (time.Time, error) {
	at, _, err := store.First(ctx, s, queries.Named("read_start"), func(at *time.Time) []any { return []any{store.TimeColumn(at)} }, sub.Consumer, sub.Topic)
	return at, err
}

// WriteStart replaces a subscription's start.
func WriteStart(ctx context.Context, s *store.Store, sub inboxstore.Subscription, start Start) error {
	_, err := s.Write(ctx, queries.Named("write_start"), start.row(sub)...)
	return err
}

// BeginAt is TakePositions for a new subscription that passes over what came before a time.
func BeginAt(ctx context.Context, s *store.Store, sub inboxstore.Subscription, at time.Time, takeovers []Takeover) error {
	return transact(ctx, s, func(tx *store.Tx) error {
		if err := take(ctx, tx, sub, takeovers); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, queries.Named("write_start"), Start{At: at}.row(sub)...)
		return err
	})
}

func (s Start) row(sub inboxstore.Subscription) []any {
	var salt string
	if s.Forgetting {
		salt = rand.Text()
	}
	return []any{sub.Consumer, sub.Topic, store.TimeArg(s.At), s.FromFirstEvent, salt}
}
