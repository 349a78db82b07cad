package forwarder

import (
	"context"
	"sync"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/wait"
)

// subscriber is a message.Subscriber over the outbox, for one subscription.
type subscriber struct {
	*Forwarder
	stop     context.Context
	inFlight sync.WaitGroup // chains that are yet to reach outcomes
	outcomes chan outcome
	load     *load
	pace     pace
	link     *link
	topics   topicTrouble
}

func newSubscriber(stop context.Context, f *Forwarder) *subscriber {
	return &subscriber{
		Forwarder: f, stop: stop, load: newLoad(SendTimeout(f.Config.Lease)), link: newLink(f),
		topics:   topicTrouble{backoff: f.Config.Backoff},
		outcomes: make(chan outcome, claimsInFlight*claimChains),
	}
}

// Subscribe closes its channel after stop, once every lease is settled.
func (s *subscriber) Subscribe(context.Context, string) (<-chan *message.Message, error) {
	messages := make(chan *message.Message, claimChains)
	claims := &claimer{subscriber: s, lapDue: wait.NewSignal(), shortcut: newShortcut(s.Store), start: func(chain store.Chain) {
		s.load.add(chain)
		s.inFlight.Add(1)
		messages <- wrap(s.stop, &outcome{chain: chain, err: errUnsent})
	}}
	go func() {
		defer close(messages)
		var settling sync.WaitGroup
		settling.Go(func() { s.settleAll(s.stop, claims.settled) })
		claims.run(s.stop)
		s.inFlight.Wait()
		close(s.outcomes)
		settling.Wait()
	}()
	return messages, nil
}

func (s *subscriber) Close() error { return nil }
