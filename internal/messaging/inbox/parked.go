package inbox

import (
	"context"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// parkedWorkers is how many of a subscription's queues are worked at once.
	parkedWorkers = 4
	// parkedTurn is how many events one queue applies before it gives way to others.
	parkedTurn = 500
)

// Maintain retries parked events and forgets old ones, until ctx ends. Middleware must have
// been given its handler.
func (in *Inbox) Maintain(ctx context.Context) {
	var pruning sync.WaitGroup
	defer pruning.Wait()
	pruning.Go(func() { in.Store.Prune(ctx, store.InboxRows, in.Config.Retention, in.Telemetry) })
	in.retryParked(ctx)
}

func (in *Inbox) retryParked(ctx context.Context) {
	poll := time.Second
	if interval := in.Config.RetryParked; interval > 0 {
		poll = max(min(poll, interval/2), 10*time.Millisecond)
	}
	var (
		workers sync.WaitGroup
		mu      sync.Mutex
		busy    = map[string]bool{}
		freed   = wait.NewSignal()
		stall   = in.watch()
	)
	defer workers.Wait()
	// Waiting first gives a router the time to show that it has put the inbox on several handlers.
	for freed.Wait(ctx, poll) {
		handler := in.handler.Load()
		if handler == nil {
			in.Telemetry.Quiet.Error("parked events wait, since one Inbox is on several handlers: give each its own", "consumer", in.Consumer, "topic", in.Topic)
			continue
		}
		bounded, cancel := context.WithTimeout(ctx, in.hold())
		due, err := in.Store.DueAggregates(bounded, in.Subscription, in.Config.RetryParked, 2*parkedWorkers)
		cancel()
		if err == nil {
			stall.Passed()
		} else if ctx.Err() == nil {
			stall.Failed(err)
			in.Telemetry.Quiet.Warn("cannot look for parked events", "error", telemetry.ErrorText(err))
		}
		mu.Lock()
		for _, aggregate := range due {
			if busy[string(aggregate)] || len(busy) == parkedWorkers {
				continue
			}
			busy[string(aggregate)] = true
			workers.Go(func() {
				progressed := in.workQueue(ctx, aggregate, *handler)
				mu.Lock()
				defer mu.Unlock()
				delete(busy, string(aggregate))
				if progressed {
					freed.Raise()
				}
			})
		}
		mu.Unlock()
	}
}

// workQueue applies an aggregate's parked events in order, until one fails for good or none
// is due. An event that only queued gets its full attempts when its turn comes.
func (in *Inbox) workQueue(ctx context.Context, aggregate store.Aggregate, handler message.HandlerFunc) (progressed bool) {
	tally := in.resume(string(aggregate))
	for range parkedTurn {
		var (
			head store.Parked
			due  bool
		)
		result := in.attempt(ctx, store.RetryShare, handler, func(ctx context.Context, tx *store.Tx, apply applyFunc) (err error) {
			if head, due, err = tx.TakeParked(ctx, aggregate, in.Config.RetryParked, in.hold()); !due {
				return err
			}
			if err := apply(head.Delivery); err != nil {
				return err
			}
			return tx.Unpark(ctx, head, in.hold())
		})
		if ctx.Err() != nil || (result.err == nil && !due) {
			tally.stall.Passed()
			return progressed
		}
		if result.err == nil {
			tally.stall.Passed()
			in.report(outcomeApplied, head.Delivery, nil)
			progressed, tally.tries, tally.excused = true, 0, 0
			continue
		}
		tally.failures = head.Attempts
		if in.judge(tally, result, head.Delivery) {
			rest := tally.exhausted(in.Config.Attempts)
			bounded, cancel := context.WithTimeout(ctx, in.hold())
			err := in.Store.FailParked(bounded, head, telemetry.ErrorText(tally.last), rest)
			if cancel(); err != nil {
				tally.stall.Failed(err)
				break
			} else if tally.stall.Passed(); rest {
				return true
			}
		}
		wait.Sleep(ctx, wait.Backoff(in.Config.Backoff).After(tally.tries))
	}
	in.tallies.keep(string(aggregate), tally)
	return progressed
}
