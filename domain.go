package millrace

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// subscriberTime is what the subscribers of one event have between them.
const subscriberTime = 30 * time.Second

// subscriberList is the subscribers of one type of domain event.
type subscriberList[E any] []func(context.Context, E) error

func subscribersOf[E any](c *Client) subscriberList[E] {
	stored, _ := c.subscribers.Load(reflect.TypeFor[E]())
	subscribers, _ := stored.(subscriberList[E])
	return subscribers
}

// On subscribes fn to the domain events of type E, which stay in this process. It is called
// after the commit, before Command returns, outside any transaction, and not at all if the
// process dies first. Its error or panic is logged, and undoes nothing.
func On[E any](c *Client, fn func(context.Context, E) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscribers.Store(reflect.TypeFor[E](), append(subscribersOf[E](c), fn))
}

// Raise has the subscribers of E called with event once tx has committed, in the order in
// which they subscribed. It is an error on a transaction from [Client.Bind].
func Raise[E any](tx *Tx, event E) error {
	accepted := tx.inner.AfterCommit(func(context.Context) {
		// The commit stands, so a caller that hangs up must not cancel what follows from it.
		outside, cancel := context.WithTimeout(context.WithoutCancel(context.WithValue(tx.ctx, txKey{}, nil)), subscriberTime)
		defer cancel()
		for _, fn := range subscribersOf[E](tx.client) {
			if err := wait.Call(outside, func(ctx context.Context) error { return fn(ctx, event) }); err != nil {
				tx.client.telemetry.Log.Error("a domain event's subscriber failed", "event", reflect.TypeFor[E]().String(), "error", telemetry.ErrorText(err))
			}
		}
	})
	if !accepted {
		return errors.New("millrace: Raise needs an open transaction whose commit Millrace sees: use Command, not Bind")
	}
	return nil
}
