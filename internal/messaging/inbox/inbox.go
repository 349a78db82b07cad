// Package inbox makes events take effect once and in order, and parks those that keep failing.
//
// Live and parked events go through one engine. A dispatcher decides which of them share the
// next transaction, and a batch that fails is split until the event at fault is alone.
package inbox

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/hunt"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// Settings describe one subscription.
type Settings struct {
	inboxstore.Subscription
	// Group is its Kafka consumer group, if Millrace knows it.
	Group string
	// Report is told of each try that fails, and of nil once events are finished or parked.
	Report func(messaging.Part, error)
	// Config.Batch is at least 1.
	Config    config.Inbox
	Headers   messaging.HeaderNames
	Store     *store.Store
	Routine   consumerstore.Routine
	Slots     *Slots
	Hunt      *hunt.Hunt
	Telemetry *telemetry.Telemetry
	// Grace is how long handlers may go on after a stop.
	Grace time.Duration
	// AllowGaps applies an event that is ahead of missing ones, and drops one that is late.
	AllowGaps bool
	// Rehearse rolls back each event's first success, which lets users' tests find effects outside the transaction.
	Rehearse bool
	// PublishReturned takes the messages that a router's handler returns, and that handler's context.
	PublishReturned func(ctx context.Context, messages []*message.Message) error
	// Enter returns the context in which a handler finds its transaction. A batch has no cause.
	Enter func(ctx context.Context, tx *store.Tx, cause *messaging.Cause) context.Context
}

// Inbox makes one subscription's events take effect once, and in order.
type Inbox struct {
	Settings
	outlet
	holder     *holder
	unfinished keptAttempts
	outlived   outlived
	salt       atomic.Pointer[string]
	saltKnown  atomic.Bool
	// failures counts the transactions that have failed.
	failures atomic.Int64
	// due is raised when a parked event may have become due.
	due wait.Signal
	// stragglers wait for middleware that goes on after its try has ended.
	stragglers sync.WaitGroup
}

// New returns an inbox that has no handler yet.
func New(settings Settings) *Inbox {
	return &Inbox{Settings: settings, due: wait.NewSignal(), holder: settings.Slots.join(settings.Config.Concurrency)}
}

// Wait returns once no middleware runs any more. It follows the end of Maintain and of every source.
func (in *Inbox) Wait() { in.stragglers.Wait() }

// Close gives up the subscription's share of the slots.
func (in *Inbox) Close() { in.Slots.leave(in.holder) }

// Prune forgets the old rows of all subscriptions, until ctx ends.
func Prune(ctx context.Context, s *store.Store, cfg config.Inbox, t *telemetry.Telemetry) {
	var loops sync.WaitGroup
	defer loops.Wait()
	if keep := cfg.SkippedRetention; keep > 0 {
		loops.Go(func() { s.Prune(ctx, inboxstore.SkippedParked, keep, t) })
	}
	loops.Go(func() { s.Prune(ctx, inboxstore.RecordedTries, cfg.Retention, t) })
	loops.Go(func() { s.Prune(ctx, inboxstore.IdleMarks, cfg.Retention, t) })
	s.Prune(ctx, inboxstore.InboxRows, cfg.Retention, t)
}
