package forwarder

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/wait"
)

// chainTime is how long a chain goes on sending before its progress is recorded.
const chainTime = time.Second

// subscriber is a message.Subscriber over the outbox, for one subscription.
type subscriber struct {
	*Forwarder
	stop     <-chan struct{}
	messages chan *message.Message
	outcomes chan outcome
	load     *load
	link     *link
}

func newSubscriber(f *Forwarder, stop <-chan struct{}) *subscriber {
	return &subscriber{
		Forwarder: f, stop: stop, load: newLoad(SendTimeout(f.Config.Lease)), link: newLink(f),
		messages: make(chan *message.Message), outcomes: make(chan outcome, claimsInFlight*claimChains),
	}
}

// Subscribe closes its channel after stop, once every lease is settled.
func (s *subscriber) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		<-s.stop
		cancel()
	}()
	go func() {
		defer close(s.messages)
		var chains, settling sync.WaitGroup
		claims := &claimer{subscriber: s, lapDue: wait.NewSignal(), start: func(chain store.Chain) {
			s.load.add(chain)
			chains.Go(func() { s.outcomes <- s.sendChain(ctx, chain) })
		}}
		settling.Go(func() { s.settleAll(ctx, claims.settled) })
		claims.run(ctx)
		chains.Wait()
		close(s.outcomes)
		settling.Wait()
	}()
	return s.messages, nil
}

func (s *subscriber) Close() error { return nil }

// sendChain sends rows one after another, and stops at the first that is not acknowledged.
func (s *subscriber) sendChain(ctx context.Context, chain store.Chain) outcome {
	result, started := outcome{chain: chain}, time.Now()
	lastStart := chain.LeasedAt.Add(SendTimeout(s.Config.Lease))
	if started.After(lastStart) {
		s.Telemetry.Quiet.Warn("a claim took over a third of forwarder.lease, and was given back", "lease", s.Config.Lease)
	}
	for i := range chain.Rows {
		now := time.Now()
		if ctx.Err() != nil || now.After(lastStart) || now.Sub(started) > chainTime {
			break
		}
		err := s.sendRow(ctx, &chain.Rows[i])
		result.slowestSend = max(result.slowestSend, time.Since(now))
		if err == nil {
			result.sent++
			s.Telemetry.Metrics.SendDelay.Observe(time.Since(chain.Rows[i].CreatedAt).Seconds())
			continue
		}
		blameless := errors.Is(err, messaging.ErrUntried) || (errors.Is(err, messaging.ErrUnanswered) && !s.link.probe(ctx))
		if !blameless {
			result.err = err
		}
		break
	}
	return result
}

func (s *subscriber) sendRow(ctx context.Context, row *store.Row) error {
	p := &parcel{row: row, err: errors.New("the router refused the row's envelope")}
	msg := wrap(ctx, p)
	s.messages <- msg
	select {
	case <-msg.Acked():
		return nil
	case <-msg.Nacked():
		return p.err
	}
}
