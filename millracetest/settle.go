package millracetest

import (
	"context"
	_ "embed" // for the queries
	"errors"
	"fmt"
	"time"
)

const (
	settleLimit = time.Minute
	lookEvery   = 5 * time.Millisecond
)

//go:embed hurry_retries.sql
var hurryRetriesSQL string

// Settle waits until nothing is left to do: the outbox is sent, every handler has committed
// every event of its topic, and every run that is due has finished, along with all that these
// set off in turn. A run's retries are due at once. Runs and ticks that lie ahead are not awaited.
//
// It fails the test, with the cause, on a parked event, a failed run, or after a minute.
func (s *Service) Settle() {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), settleLimit)
	defer cancel()
	must(s.t, s.TrySettle(ctx))
}

// TrySettle is [Service.Settle] for a test that expects a failure, or sets its own time limit.
func (s *Service) TrySettle(ctx context.Context) error {
	s.start()
	for {
		work, err := s.look(context.WithoutCancel(ctx))
		switch {
		case s.stopped.Err() != nil:
			return fmt.Errorf("the client is not running: %w", context.Cause(s.stopped))
		case err != nil:
			return err
		case len(work.failed) > 0:
			return errors.New(list(work.failed))
		case len(work.pending) == 0:
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("work has not settled: %w\n%s", ctx.Err(), list(work.pending))
		case <-time.After(lookEvery):
		}
	}
}

func (s *Service) look(ctx context.Context) (work, error) {
	// Counted first: a handler that ends after this count then looks unfinished, never the reverse.
	ended, err := s.endedDeliveries()
	if err != nil {
		return work{}, err
	}
	rows, err := s.snapshot(ctx)
	if err != nil {
		return work{}, err
	}
	if anyRetryWaits(rows) {
		_, err = s.DB().ExecContext(ctx, hurryRetriesSQL)
	}
	return judge(rows, s.Subscriptions(), ended), err
}

// endedDeliveries counts the events whose handler has committed, and whose domain events'
// subscribers, which follow that commit and may publish more, have returned.
func (s *Service) endedDeliveries() (ended int, err error) {
	families, err := s.metrics.Gather()
	for _, family := range families {
		if family.GetName() != "millrace_inbox_events_total" {
			continue
		}
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				if label.GetName() == "outcome" && label.GetValue() == "applied" {
					ended += int(metric.GetCounter().GetValue())
				}
			}
		}
	}
	return ended, err
}
