package millracetest

import (
	"context"
	_ "embed" // for the queries
	"errors"
	"fmt"
	"slices"
	"time"

	delayedstore "github.com/millrace/millrace/internal/store/delayed"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

const (
	settleLimit = time.Minute
	lookEvery   = 5 * time.Millisecond
)

//go:embed hurry_retries.sql
var hurryRetriesSQL string

// Settle waits until nothing is left to do: the outbox is sent, every handler has committed
// every event of its topic, and every run that is due has finished, along with all that these
// set off in turn. A run's retries are due at once, unless it asked for [millrace.RetryAfter].
// Delayed events, runs and ticks that lie ahead are not awaited: see [Service.Advance].
//
// It fails the test, with the cause, on a parked, waiting or late event, a failed run, or after a minute.
// A run with a failure hook is reported once the hook, and all that it set off, is done.
func (s *Service) Settle() {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), settleLimit)
	defer cancel()
	must(s.t, s.TrySettle(ctx))
}

// TrySettle is [Service.Settle] for a test that expects a failure, or sets its own time limit.
func (s *Service) TrySettle(ctx context.Context) error {
	return s.await(ctx, func(ctx context.Context) ([]string, error) {
		work, err := s.look(ctx)
		if err != nil {
			return nil, err
		} else if len(work.failed) > 0 {
			return nil, errors.New(list(work.failed))
		}
		if work.retryWaits {
			_, err = s.DB().ExecContext(ctx, s.dialect.render(hurryRetriesSQL))
		}
		left := slices.Concat(work.pending, work.resting)
		if err == nil && len(left) == 0 && len(work.failedLast) > 0 {
			err = errors.New(list(work.failedLast))
		}
		return left, err
	})
}

// await starts Run, and returns once pending lists nothing.
func (s *Service) await(ctx context.Context, pending func(context.Context) ([]string, error)) error {
	s.start()
	for {
		left, err := pending(context.WithoutCancel(ctx))
		switch {
		case s.stopped.Err() != nil:
			return fmt.Errorf("the client is not running: %w", context.Cause(s.stopped))
		case err != nil || len(left) == 0:
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("work has not settled: %w\n%s", ctx.Err(), list(left))
		case <-time.After(lookEvery):
		}
	}
}

func (s *Service) look(ctx context.Context) (work, error) {
	if s.parts.AwaitsRouter() {
		return work{pending: []string{"a router has the inbox plugin, but is not running: call its Run"}}, nil
	}
	// Counted first: a handler that ends after this count then looks unfinished, never the reverse.
	_, endedHooks := s.parts.Engine.HookTries()
	ended, err := s.endedDeliveries()
	if err != nil {
		return work{}, err
	}
	if moved, _, err := delayedstore.MoveDue(ctx, s.parts.Store); err != nil { // sooner than the forwarder would
		return work{}, err
	} else if moved > 0 {
		s.Wake()
	}
	rows, err := s.snapshot(ctx)
	if err != nil {
		return work{}, err
	}
	w := judge(append(rows, s.stranger.sentSoFar()...), s.Subscriptions(), ended)
	if begunHooks, _ := s.parts.Engine.HookTries(); begunHooks > endedHooks {
		w.pending = append(w.pending, "a failure hook, or a subscriber of its domain event, has not returned")
	}
	return w, nil
}

// deliveries counts events that the inbox is done with.
type deliveries struct {
	// received have an inbox row and no parked one. If a handler got them, it has committed, and its domain
	// events' subscribers, which follow that commit and may publish more, have returned.
	received   int
	passedOver map[inboxstore.Subscription]int
}

func (s *Service) endedDeliveries() (deliveries, error) {
	ended := deliveries{passedOver: map[inboxstore.Subscription]int{}}
	families, err := s.metrics.Gather()
	for _, family := range families {
		if family.GetName() != "millrace_inbox_events_total" {
			continue
		}
		for _, metric := range family.GetMetric() {
			labels, count := map[string]string{}, int(metric.GetCounter().GetValue())
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			switch inboxstore.Outcome(labels["outcome"]) {
			case inboxstore.Applied, inboxstore.Stale:
				ended.received += count
			case inboxstore.PassedOver:
				ended.passedOver[inboxstore.Subscription{Consumer: labels["consumer"], Topic: labels["topic"]}] += count
			default:
			}
		}
	}
	return ended, err
}
