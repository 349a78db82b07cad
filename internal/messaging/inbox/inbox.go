// Package inbox makes events take effect once and in order, and parks those that keep failing.
//
// Live and parked events go through one engine. A dispatcher decides which of them share the
// next transaction, and a batch that fails is split until the event at fault is alone.
package inbox

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
)

// Settings describe one subscription.
type Settings struct {
	inboxstore.Subscription
	// Group is its Kafka consumer group, if Millrace knows it.
	Group string
	// Failed is told of each try that fails.
	Failed func(error)
	// Config.Batch is at least 1.
	Config config.Inbox
	// Middleware goes around each transaction. It needs a batch of 1.
	Middleware []message.HandlerMiddleware
	Headers    messaging.HeaderNames
	Store      *store.Store
	Slots      *Slots
	Telemetry  *telemetry.Telemetry
	// Rehearse rolls back each event's first success, which lets users' tests find effects outside the transaction.
	Rehearse bool
	// Enter returns the context in which a handler finds its transaction.
	Enter func(ctx context.Context, tx *store.Tx) context.Context
}

// Inbox makes one subscription's events take effect once, and in order.
type Inbox struct {
	Settings
	holder     *holder
	wrapper    message.HandlerFunc // Middleware around a transaction, or nil
	handler    atomic.Pointer[handler]
	unfinished keptAttempts
	direct     directDeliveries
}

// handler is a user's code, in one of two forms.
type handler struct {
	each  func(context.Context, inboxstore.Delivery) error
	batch func(context.Context, []messaging.Event) error
}

// New returns an inbox that has no handler yet.
func New(settings Settings) *Inbox {
	in := &Inbox{Settings: settings, holder: settings.Slots.join(settings.Config.Concurrency), wrapper: wrapTransactions(settings.Middleware)}
	in.direct.first = newFirstTries(directWatched)
	return in
}

// HandleEach has fn called for one event at a time.
func (in *Inbox) HandleEach(fn func(context.Context, messaging.Event) error) {
	in.handler.Store(&handler{each: func(ctx context.Context, d inboxstore.Delivery) error {
		return fn(ctx, messaging.DeliveredEvent(in.Topic, d))
	}})
}

// HandleBatch has fn called with all the events of a transaction.
func (in *Inbox) HandleBatch(fn func(context.Context, []messaging.Event) error) {
	in.handler.Store(&handler{batch: fn})
}

// Prune forgets the old rows of all subscriptions, until ctx ends.
func Prune(ctx context.Context, s *store.Store, cfg config.Inbox, t *telemetry.Telemetry) {
	var loops sync.WaitGroup
	defer loops.Wait()
	if keep := cfg.SkippedRetention; keep > 0 {
		loops.Go(func() { s.Prune(ctx, inboxstore.SkippedParked, keep, t) })
	}
	loops.Go(func() { s.Prune(ctx, inboxstore.RecordedTries, cfg.Retention, t) })
	s.Prune(ctx, inboxstore.InboxRows, cfg.Retention, t)
}
