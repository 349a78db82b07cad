// Package inbox makes events take effect once and in order, and parks those that keep failing.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// The outcomes of a delivery, as the metrics name them.
const (
	outcomeApplied   = "applied"
	outcomeDuplicate = "duplicate"
	outcomeParked    = "parked"
	outcomeQueued    = "queued"
)

// Inbox makes one subscription's events take effect once, and in order.
type Inbox struct {
	store.Subscription
	Store     *store.Store
	Config    config.Inbox
	Telemetry *telemetry.Telemetry
	// Enter returns the context in which a handler finds its transaction and its event.
	Enter func(ctx context.Context, tx *store.Tx, e messaging.Event) context.Context

	handler atomic.Pointer[message.HandlerFunc] // for parked events
	wrapped atomic.Bool
	route   atomic.Pointer[string] // the router's name for that handler
	tallies tallies
}

// Middleware returns a handler that succeeds once its message is applied, parked or known
// as a duplicate. It fails only if the message's context ends, or if it is misused.
func (in *Inbox) Middleware(handler message.HandlerFunc) message.HandlerFunc {
	if in.wrapped.Swap(true) {
		in.handler.Store(nil) // until a message shows which is the right one
	} else {
		in.handler.Store(&handler)
	}
	misuse := in.watch()
	return func(msg *message.Message) ([]*message.Message, error) {
		if err := in.checkRoute(msg.Context()); err != nil {
			misuse.Failed(err)
			return nil, err
		}
		in.handler.CompareAndSwap(nil, &handler)
		defer in.logPanic(misuse)
		return nil, in.receive(msg.Context(), messaging.DeliveryOf(msg), handler)
	}
}

// logPanic reports a panic outside the handler, which the router would turn into a silent nack.
func (in *Inbox) logPanic(stall *telemetry.Watch) {
	if value := recover(); value != nil {
		stall.Failed(fmt.Errorf("panic: %v", value))
		in.Telemetry.Quiet.Error("the inbox panicked", "panic", telemetry.Printable(fmt.Sprint(value), 500), "stack", string(debug.Stack()))
		panic(value)
	}
}

// checkRoute catches an inbox on several handlers, where each would swallow the others' events.
func (in *Inbox) checkRoute(ctx context.Context) error {
	name, topic := message.HandlerNameFromCtx(ctx), message.SubscribeTopicFromCtx(ctx)
	if topic != "" && topic != in.Topic {
		return fmt.Errorf("millrace: the inbox of topic %q is on a handler of topic %q: give each handler its own Inbox", in.Topic, topic)
	}
	if in.route.CompareAndSwap(nil, &name); *in.route.Load() != name {
		return fmt.Errorf("millrace: handlers %q and %q share one inbox: give each its own consumer name", *in.route.Load(), name)
	}
	return nil
}

func (in *Inbox) receive(ctx context.Context, d store.Delivery, handler message.HandlerFunc) error {
	identity := in.Identity(d)
	tally := in.resume(identity)
	for {
		var outcome string
		result := in.attempt(ctx, store.HandlerShare, handler, func(ctx context.Context, tx *store.Tx, apply applyFunc) error {
			switch admission, err := tx.EnterInbox(ctx, in.Subscription, d, in.hold()); {
			case err != nil:
				return err
			case admission == store.Duplicate:
				outcome = outcomeDuplicate
				return nil
			case admission == store.Behind:
				outcome = outcomeQueued
				return tx.Queue(ctx, in.Subscription, d)
			case tally.exhausted(in.Config.Attempts):
				outcome = outcomeParked
				return tx.Park(ctx, in.Subscription, d, tally.failures, telemetry.ErrorText(tally.last))
			}
			outcome = outcomeApplied
			return apply(d)
		})
		if result.err == nil {
			tally.stall.Passed()
			in.report(outcome, d, tally.last)
			return nil
		}
		parkNow := in.judge(tally, result, d) && tally.exhausted(in.Config.Attempts)
		if ctx.Err() != nil {
			in.tallies.keep(identity, tally)
			return errors.Join(ctx.Err(), result.err)
		} else if !parkNow {
			wait.Sleep(ctx, wait.Backoff(in.Config.Backoff).After(tally.tries))
		}
	}
}

func (in *Inbox) report(outcome string, d store.Delivery, cause error) {
	in.Telemetry.Metrics.Received.WithLabelValues(in.Consumer, in.Topic, outcome).Inc()
	if outcome == outcomeParked {
		in.Telemetry.Quiet.Error("parked an event; its aggregate waits behind it",
			"consumer", in.Consumer, "topic", in.Topic, "id", d.Label(), "error", telemetry.ErrorText(cause))
	}
}
