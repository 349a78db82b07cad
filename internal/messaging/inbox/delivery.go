package inbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// stopGrace is how long middleware may go on after a stop. Retry fails a message whose context
	// has ended, and PoisonQueue would then copy a healthy event.
	stopGrace = time.Second
	// ackGrace is how long a message that was acked may take to reach the inbox, as under InstantAck.
	// It grows with each try in which the message did not.
	ackGrace = time.Second
	// batchAckGrace is shorter, since a batch holds its locks meanwhile. An event that misses it comes again alone.
	batchAckGrace = 50 * time.Millisecond
)

var (
	errSwallowed = errors.New("it returned no error, but only a commit or parking finishes an event: " +
		"to drop one, return nil from the handler")
	errRefused = errors.New("it failed or panicked, as the router's log shows")
	errHolding = errors.New("middleware has held an event for longer than twice inbox.timeout")
	errDue     = errors.New("there is an event to apply")
)

// delivery is one event's way, as a message, through middleware to the inbox. What its calls of
// the handler did is what counts, whatever the middleware makes of them.
type delivery struct {
	*Inbox
	event inboxstore.Delivery
	// ctx ends when nobody waits for the outcome any more, except from a call that is under way.
	ctx    context.Context
	handle func(msg *message.Message, next message.HandlerFunc) result
	// reached is closed when the message first gets to the inbox.
	reached chan struct{}
	// spoiled is closed when the handler fails in a transaction that a batch shares. Otherwise it is nil.
	spoiled chan struct{}
	// work reaches the goroutine that waits for a lone event's outcome.
	work chan func()

	mu     sync.Mutex // held through a call of handle
	last   *result
	closed bool
}

type deliveryKey struct{}

// enter is a call of the inbox middleware. Its error is for the middleware around it.
func (d *delivery) enter(msg *message.Message, next message.HandlerFunc) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed || d.last != nil && (d.last.err == nil || d.spoiled != nil) {
		return nil // the event is finished, or it will come again
	} else if d.last == nil {
		close(d.reached)
	}
	r := d.safely(func() result { return d.handle(msg, next) })
	// A later call that never reached the handler does not excuse its failure.
	if d.last == nil || r.err == nil || r.handled || !d.last.handled {
		d.last = &r
	}
	err := d.ownFailure(*d.last)
	if d.spoiled != nil && d.last.err != nil {
		close(d.spoiled)
	}
	return err
}

// ownFailure hides from middleware what is not the event's fault, such as a stop or an outage.
func (d *delivery) ownFailure(r result) error {
	if !r.handled || d.ctx.Err() != nil || r.isOutage() || d.spoiled != nil && d.Store.IsOutage(r.err) {
		return nil //nolint:nilerr // the event comes again
	}
	return wait.Original(r.err)
}

// close refuses later calls, and returns the outcome if there is one.
func (d *delivery) close() *result {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	return d.last
}

// aroundTransaction sends a lone event through the middleware. Each call of the inbox is a transaction.
func (in *Inbox) aroundTransaction(ctx context.Context, t transaction) result {
	e := t.batch[0]
	d := &delivery{Inbox: in, event: e.Delivery, ctx: t.intake, reached: make(chan struct{}), work: make(chan func())}
	d.handle = func(msg *message.Message, next message.HandlerFunc) result {
		t := t
		asked, limit, forget := withoutDeadline(msg.Context())
		defer forget()
		ctx, release := wait.Either(asked, ctx)
		defer release()
		t.limit = limit
		t.apply = func(ctx context.Context, tx *store.Tx, _ []*entry) error {
			return in.handleMessage(ctx, tx, e, msg, next)
		}
		return d.onWaiter(func() result { return in.transact(ctx, t) })
	}
	defer in.alarmIfHeld(ctx)()
	return d.run(ctx, e, func() {
		// Deduplicator keeps back every repeat, and the inbox needs no handler for those.
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.last == nil && !t.parked {
			if r := in.finishUnlessDue(ctx, t); r.err == nil {
				d.last = &r
				close(d.reached)
			}
		}
	})
}

// withoutDeadline takes off the deadline that middleware has set, as Watermill's Timeout does, and returns
// the time that was left. Otherwise the wait for a slot would use it up.
func withoutDeadline(ctx context.Context) (_ context.Context, left time.Duration, forget func()) {
	deadline, set := ctx.Deadline()
	if left = time.Until(deadline); !set || left <= 0 {
		return ctx, 0, func() {}
	}
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			cancel()
		}
	})
	return longer, left, func() {
		stop()
		cancel()
	}
}

// onWaiter runs try on the goroutine that waits for the outcome, if that is free. A router starts a
// goroutine for each message, and growing its stack for a transaction costs more than this handover.
func (d *delivery) onWaiter(try func() result) result {
	done := make(chan result, 1)
	work := func() { done <- d.safely(try) }
	select {
	case d.work <- work:
	default:
		work()
	}
	return <-done
}

// insideTransaction sends an event of a batch through the middleware. ctx is the transaction's, and stop the engine's.
func (in *Inbox) insideTransaction(stop, ctx context.Context, tx *store.Tx, e *entry) error {
	d := &delivery{Inbox: in, event: e.Delivery, ctx: ctx, reached: make(chan struct{}), spoiled: make(chan struct{})}
	d.handle = func(msg *message.Message, next message.HandlerFunc) result {
		ctx, release := wait.Either(msg.Context(), ctx)
		defer release()
		return result{err: in.handleMessage(ctx, tx, e, msg, next), handled: true}
	}
	return d.run(stop, e, func() {}).err
}

// finishUnlessDue runs t if that needs no handler. Otherwise it changes nothing, and fails with errDue.
func (in *Inbox) finishUnlessDue(ctx context.Context, t transaction) result {
	t.first, t.apply = nil, func(context.Context, *store.Tx, []*entry) error { return errDue }
	return in.transact(ctx, t)
}

// run sends the message, and waits for its outcome. It calls acked if the middleware reports a success.
func (d *delivery) run(stop context.Context, e *entry, acked func()) result {
	ctx, release := wait.Outlive(stop, stopGrace)
	ctx = context.WithValue(telemetry.Extract(e.context(ctx, d.Topic), d.event.Headers), deliveryKey{}, d)
	way := d.send(d.ctx, messaging.DeliveredMessage(ctx, d.event))
	over, err := way.await(d.ctx, d.spoiled, d.work)
	if over {
		defer release()
	} else {
		d.stragglers.Go(func() {
			defer release()
			way.drain(ctx)
		})
	}
	if err == nil {
		acked()
		if err = errSwallowed; way.acked != nil {
			d.awaitArrival(e)
		}
	}
	if last := d.close(); last != nil {
		return *last
	}
	return result{
		err:     fmt.Errorf("middleware kept the event from its handler: %w", err),
		refused: true, handled: errors.Is(err, messaging.ErrPermanent), cancelled: stop.Err() != nil || d.spoiled == nil && d.ctx.Err() != nil,
	}
}

// awaitArrival allows for a router's ack that comes before the message does.
func (d *delivery) awaitArrival(e *entry) {
	select {
	case <-d.reached:
		return
	default:
	}
	grace := ackGrace
	if d.spoiled != nil {
		grace = batchAckGrace
	} else if e.attempts != nil {
		grace = min(ackGrace*time.Duration(1+e.attempts.tries), d.hold())
	}
	select {
	case <-d.reached:
	case <-d.ctx.Done():
	case <-time.After(grace):
	}
}

// alarmIfHeld raises an alarm if it takes long until end is called. Middleware has no time limit, since it may be a throttle.
func (in *Inbox) alarmIfHeld(ctx context.Context) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(2*in.hold(), func() {
		stall := in.watch()
		defer stall.Passed()
		for held := true; held; held = wait.Sleep(ctx, time.Second) {
			stall.Failed(errHolding)
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}
