// Package forwarder moves events from the outbox to the broker.
//
// A loop leases each aggregate's first rows, as a planner tells it to, and feeds them to Watermill's
// forwarder. Many aggregates are in flight at once, but within one a row is sent only after the row before
// it is acknowledged, or in the same batch. Order rests on that rule alone; the lease only prevents repeats.
package forwarder

import (
	"context"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/components/forwarder"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// Forwarder forwards one outbox, beside any number of peers.
type Forwarder struct {
	Service         string
	Config          config.Forwarder
	MaxMessageBytes int
	Store           *store.Store
	Destination     messaging.Destination
	Telemetry       *telemetry.Telemetry
	// Wake is raised when the outbox may have work.
	Wake wait.Signal
}

// SendTimeout bounds one send. A lease has three parts of this length: one in which sends
// may start, one for the last of them to end, and one for recording the outcome.
func SendTimeout(lease time.Duration) time.Duration { return lease / 3 }

// Run forwards until ctx ends. It then finishes the sends in flight and frees its leases.
func (f *Forwarder) Run(ctx context.Context) error {
	defer f.Destination.Close()
	var chores sync.WaitGroup
	defer chores.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	chores.Go(func() { f.Store.Prune(ctx, outboxstore.SentEvents, f.Config.Retention, f.Telemetry) })
	if keep := f.Config.SkippedRetention; keep > 0 {
		chores.Go(func() { f.Store.Prune(ctx, outboxstore.SkippedOutbox, keep, f.Telemetry) })
	}
	chores.Go(func() { f.moveDelayed(ctx) })
	if f.Config.DebeziumSlot != "" {
		f.followSlot(ctx)
		return nil
	}
	chores.Go(func() { f.reportReach(ctx) })
	outbox := &loop{
		Forwarder: f, planner: newPlanner(f.Config), stop: ctx,
		messages: make(chan *message.Message, claimChains), outcomes: make(chan outcome, mostChains), reports: make(chan func(time.Time)),
	}
	// Watermill's logger would print payloads; failures are logged where they are settled.
	relay, err := forwarder.NewForwarder(outbox, outbox, watermill.NopLogger{},
		forwarder.Config{ForwarderTopic: "millrace_outbox", Middlewares: []message.HandlerMiddleware{outbox.collect}})
	if err != nil {
		return err
	}
	// The router must outlive ctx. It stops when the subscriber has drained and closes its channel.
	return relay.Run(context.WithoutCancel(ctx))
}
