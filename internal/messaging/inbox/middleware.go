package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/wait"
)

var (
	errSwallowed   = errors.New("it returned no error, but only a commit or parking finishes an event")
	errLostContext = errors.New("it gave the message a context that is not derived from the message's own")
	errHolding     = errors.New("middleware has held an event for longer than twice inbox.timeout")
	errTooLate     = errors.New("the middleware has already returned")
)

// delivery is one event's way through the middleware. What its transactions did is what counts,
// whatever the middleware returns.
type delivery struct {
	transact func(*message.Message) result

	mu     sync.Mutex // held through a transaction
	last   *result
	closed bool
}

type deliveryKey struct{}

// wrapTransactions builds the chain once, since middleware may keep state. The first is the outermost.
func wrapTransactions(middleware []message.HandlerMiddleware) message.HandlerFunc {
	if len(middleware) == 0 {
		return nil
	}
	chain := func(msg *message.Message) ([]*message.Message, error) {
		p, found := msg.Context().Value(deliveryKey{}).(*delivery)
		if !found {
			return nil, errLostContext
		}
		return nil, p.enter(msg)
	}
	for _, wrap := range slices.Backward(middleware) {
		chain = wrap(chain)
	}
	return chain
}

func (p *delivery) enter(msg *message.Message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return errTooLate
	} else if p.last != nil && p.last.err == nil {
		return nil
	}
	r := p.transact(msg)
	// A later call that never reached the handler does not excuse its failure.
	if p.last == nil || r.err == nil || r.handled || !p.last.handled {
		p.last = &r
	}
	return r.err
}

func (p *delivery) close() *result {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	return p.last
}

// throughMiddleware is transact inside the subscription's middleware.
func (in *Inbox) throughMiddleware(ctx context.Context, t transaction) result {
	if in.wrapper == nil {
		return in.transact(ctx, t)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lone := t.batch[0]
	p := &delivery{transact: func(msg *message.Message) result {
		defer messaging.EndWith(ctx, msg)()
		t.amend = func(d inboxstore.Delivery) inboxstore.Delivery { return messaging.Amended(d, msg) }
		return in.transact(msg.Context(), t)
	}}
	defer time.AfterFunc(2*in.hold(), func() { in.reportHolding(ctx) }).Stop()
	err := wait.Call(ctx, func(context.Context) error {
		_, err := in.wrapper(messaging.DeliveredMessage(context.WithValue(lone.context(ctx, in.Topic), deliveryKey{}, p), in.Topic, lone.Delivery))
		return err
	})
	if last := p.close(); last != nil {
		return *last
	}
	if err == nil {
		err = errSwallowed
	}
	return result{
		err:     fmt.Errorf("middleware kept the event from its handler: %w", err),
		refused: true, handled: errors.Is(err, messaging.ErrPermanent), cancelled: ctx.Err() != nil,
	}
}

// reportHolding keeps an alarm up until ctx ends. Middleware has no time limit, since it may be a throttle.
func (in *Inbox) reportHolding(ctx context.Context) {
	stall := in.watch()
	defer stall.Passed()
	for held := true; held; held = wait.Sleep(ctx, time.Second) {
		stall.Failed(errHolding)
	}
}
