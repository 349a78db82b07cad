// Package inbox makes events take effect once and in order, and parks those that keep failing.
//
// Live and parked events go through one engine. A dispatcher decides which of them share the
// next transaction, and a batch that fails is split until the event at fault is alone.
package inbox

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// Store is what the inbox needs of the database, beside a transaction's own methods.
type Store interface {
	Transact(ctx context.Context, opts store.TxOptions, fn func(*store.Tx) error) error
	IsCrowded(err error) bool
	Prune(ctx context.Context, rows store.Retained, keep time.Duration, t *telemetry.Telemetry)

	DueHeads(ctx context.Context, sub store.Subscription, restedFor time.Duration, limit int) ([]store.Queued, error)
	Followers(ctx context.Context, heads []store.Queued, limit int) ([]store.Queued, error)
	ReadParked(ctx context.Context, seq int64) (store.Delivery, bool, error)
	FailParked(ctx context.Context, seq int64, failure store.ParkedFailure) error

	NoteTries(ctx context.Context, identities []string, parked bool, most int) (map[string]int, error)
	SetTries(ctx context.Context, identity string, tries int) error
	ForgetTries(ctx context.Context, identities []string) error
}

// Settings describe one subscription.
type Settings struct {
	store.Subscription
	// Group is its Kafka consumer group, if Millrace knows it.
	Group string
	// Failed is told of each try that fails.
	Failed func(error)
	// Config.Batch is at least 1.
	Config config.Inbox
	// Middleware goes around each transaction. It needs a batch of 1.
	Middleware []message.HandlerMiddleware
	Headers    messaging.HeaderNames
	Store      Store
	Slots      *Slots
	Telemetry  *telemetry.Telemetry
	// Enter returns the context in which a handler finds its transaction.
	Enter func(ctx context.Context, tx *store.Tx) context.Context
}

// Inbox makes one subscription's events take effect once, and in order.
type Inbox struct {
	Settings
	seat    *seat
	wrapper message.HandlerFunc // Middleware around a transaction, or nil
	handler atomic.Pointer[handler]
	tallies tallies
	direct  directDeliveries
}

// handler is a user's code, in one of two forms.
type handler struct {
	each  func(context.Context, store.Delivery) error
	batch func(context.Context, []messaging.Event) error
}

// New returns an inbox that has no handler yet.
func New(settings Settings) *Inbox {
	in := &Inbox{Settings: settings, seat: settings.Slots.join(settings.Config.Concurrency), wrapper: wrapTransactions(settings.Middleware)}
	in.direct.vigil = newVigil(directVigil)
	return in
}

// HandleEach has fn called for one event at a time.
func (in *Inbox) HandleEach(fn func(context.Context, messaging.Event) error) {
	in.handler.Store(&handler{each: func(ctx context.Context, d store.Delivery) error {
		return fn(ctx, messaging.DeliveredEvent(in.Topic, d))
	}})
}

// HandleBatch has fn called with all the events of a transaction.
func (in *Inbox) HandleBatch(fn func(context.Context, []messaging.Event) error) {
	in.handler.Store(&handler{batch: fn})
}
