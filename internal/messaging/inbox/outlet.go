package inbox

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// outlet is where an inbox's events go: to a function, or through a subscriber's channel.
type outlet struct {
	each  func(context.Context, messaging.Event) error
	batch func(context.Context, []messaging.Event) error
	// chain is the middleware around each, if it has any.
	chain    message.HandlerFunc
	messages chan<- *message.Message
	// routed says that a router with the plugin reads messages.
	routed bool
	// unshared is set once the handler has run SQL that may change a setting.
	unshared atomic.Bool
}

// HandleEach has fn called for one event at a time, inside the middleware, of which the first is the outermost.
func (in *Inbox) HandleEach(fn func(context.Context, messaging.Event) error, around []message.HandlerMiddleware) {
	if in.each = fn; len(around) > 0 {
		in.chain = middleware(in.asWatermillHandler(fn))
		for _, wrap := range slices.Backward(around) {
			in.chain = wrap(in.chain)
		}
	}
}

// HandleBatch has fn called with all the events of a transaction.
func (in *Inbox) HandleBatch(fn func(context.Context, []messaging.Event) error) { in.batch = fn }

// DeliverTo sends the events to a channel. Unless a router reads it, no transaction is open meanwhile.
func (in *Inbox) DeliverTo(messages chan<- *message.Message, routed bool) {
	if in.messages, in.routed = messages, routed; !routed {
		in.Config.Batch = 1 // a nack would undo the acks before it
	}
}

func (o *outlet) takesMessages() bool { return o.chain != nil || o.messages != nil }

// try makes one try at t, in the way that the outlet needs.
func (in *Inbox) try(stop context.Context, t transaction) result {
	switch {
	case in.batch != nil:
		t.apply = in.applyWhole
	case len(t.batch) > 1 && in.unshared.Load():
		for _, e := range t.batch {
			e.most = 1
		}
		return result{err: store.ErrSetsSettings}
	case !in.takesMessages():
		t.apply = in.applyEach(in.applyEvent)
	case in.messages != nil && !in.routed:
		return in.toReader(stop, t)
	case len(t.batch) == 1:
		return in.aroundTransaction(stop, t)
	default:
		t.apply = in.applyEach(func(ctx context.Context, tx *store.Tx, e *entry) error { return in.insideTransaction(stop, ctx, tx, e) })
	}
	return in.transact(stop, t)
}

// toReader waits for an ack outside any transaction, since nobody may be reading the channel.
func (in *Inbox) toReader(ctx context.Context, t transaction) result {
	if r := in.finishUnlessDue(ctx, t); !errors.Is(r.err, errDue) {
		return r
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer in.alarmIfHeld(ctx)()
	e := t.batch[0]
	msg := messaging.DeliveredMessage(telemetry.Extract(e.context(ctx, in.Topic), e.Headers), e.Delivery)
	way := in.send(t.intake, msg)
	if way.acked == nil {
		return result{err: t.intake.Err(), cancelled: true}
	}
	switch over, err := way.await(ctx, nil, nil); {
	case !over:
		return result{err: err, cancelled: true}
	case err != nil:
		return result{err: errNacked, handled: true}
	}
	finishing, done := wait.Outlive(ctx, stopGrace) // readers often close straight after an ack
	defer done()
	t.intake, t.first, t.apply = finishing, nil, func(context.Context, *store.Tx, []*entry) error { return nil }
	return in.transact(finishing, t)
}

// way tells when middleware is done with a message. It has acked and nacked, or returned, or nothing if it was never sent.
type way struct {
	acked, nacked <-chan struct{}
	returned      chan error
}

func (o *outlet) send(ctx context.Context, msg *message.Message) way {
	if o.chain != nil {
		w, own := way{returned: make(chan error, 1)}, msg.Context()
		go func() {
			w.returned <- wait.Call(own, func(context.Context) error {
				_, err := o.chain(msg)
				return err
			})
		}()
		return w
	}
	select {
	case o.messages <- msg:
		return way{acked: msg.Acked(), nacked: msg.Nacked()}
	case <-ctx.Done():
		return way{}
	}
}

// await returns the middleware's verdict, and does the work that it is sent meanwhile. It reports false
// if ctx ended, or spoiled was closed, before that.
func (w way) await(ctx context.Context, spoiled <-chan struct{}, work <-chan func()) (over bool, err error) {
	for {
		select {
		case do := <-work:
			do()
		case <-w.acked:
			return true, nil
		case <-w.nacked:
			return true, errRefused
		case err := <-w.returned:
			return true, err
		case <-spoiled:
			return false, errRefused
		case <-ctx.Done():
			select {
			case <-w.acked:
				return true, nil
			default:
				return false, ctx.Err()
			}
		}
	}
}

// drain waits for middleware that await has left behind. ctx is its message's.
func (w way) drain(ctx context.Context) {
	if w.returned != nil {
		<-w.returned //nolint:errcheck // its try has ended, so its error counts for nothing
	} else if w.acked != nil {
		_, _ = w.await(ctx, nil, nil)
	}
}
