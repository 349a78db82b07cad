// Package forwarder moves events from the outbox to the broker, through Watermill's forwarder.
//
// The outbox is that forwarder's subscriber. It leases each aggregate's first rows, a chain, as a planner
// tells it to, and delivers a chain as one run of events after another. Many aggregates are in flight at once,
// but within one a row is sent only after the row before it is acknowledged, or in the same record batch.
// Order rests on that rule alone; the lease only prevents repeats.
package forwarder

import (
	"context"
	"sync"
	"time"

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
	placer := &placer{Forwarder: f}
	chores.Go(func() { placer.followLayouts(ctx) })
	codec, err := newCodec()
	if err != nil {
		return err
	}
	relay, err := forwarder.NewForwarder(
		newSubscriber(f, codec, placer),
		unpacker{Publisher: f.Destination, codec: codec, service: f.Service, tracer: f.Telemetry.Tracer},
		f.Telemetry.Watermill(),
		forwarder.Config{ForwarderTopic: outboxTopic, Marshaler: codec, Middlewares: []message.HandlerMiddleware{keepError}},
	)
	if err != nil {
		return err
	}
	return relay.Run(ctx) // until the subscriber has settled its last lease, and closes its channel
}
