package millracetest

import (
	"context"
	"database/sql"
	_ "embed" // for the queries
	"errors"
	"fmt"
	"strings"
	"time"

	clockstore "github.com/millrace/millrace/internal/store/clock"
)

var (
	//go:embed next_due.sql
	nextDueSQL string
	//go:embed pass_time.sql
	passTimeSQL string
)

// Advance acts as if d had passed. Delayed events, runs, retries and ticks fall due in their
// order, and what each sets off is done before the next. Idempotency keys expire.
//
// It moves the times that Millrace waits for, and no clock: time.Now().Add(time.Hour) is always
// an hour ahead. Timeouts and leases run in real time, so it waits for a run that is under way.
//
// Unlike [Service.Settle], it keeps a run's backoff, and goes on past a parked event or a failed
// run. It fails the test if d is negative, or if the work of one moment takes over a minute.
func (s *Service) Advance(d time.Duration) {
	s.t.Helper()
	if d < 0 {
		must(s.t, fmt.Errorf("Advance(%v): time cannot go back", d))
	} else if d > clockstore.Never {
		must(s.t, fmt.Errorf("Advance(%v): the limit is 100 years", d))
	}
	for left := d; ; {
		ctx, cancel := context.WithTimeout(context.Background(), settleLimit)
		step, err := s.finishMoment(ctx, left)
		if err == nil && left > 0 {
			err = s.passTime(ctx, step)
		}
		cancel()
		if err != nil {
			must(s.t, fmt.Errorf("Advance(%v), after %v: %w", d, d-left, err))
		}
		if left <= 0 {
			return
		}
		left -= step
	}
}

// finishMoment waits for all that is due, and returns how long, up to limit, nothing more will be.
func (s *Service) finishMoment(ctx context.Context, limit time.Duration) (step time.Duration, err error) {
	err = s.await(ctx, func(ctx context.Context) (pending []string, err error) {
		// Read first: a tick that is taken after this has its run in the look.
		ticks, err := s.parts.Engine.UntilTicks(ctx)
		if err != nil {
			return nil, err
		}
		work, err := s.look(ctx)
		if err != nil {
			return nil, err
		}
		if step, err = s.untilDue(ctx, limit); err != nil {
			return nil, err
		}
		for name, until := range ticks {
			if step = min(step, until); until <= 0 {
				work.pending = append(work.pending, fmt.Sprintf("a tick of schedule %q: due", name))
			}
		}
		return work.pending, nil
	})
	// SQLite keeps milliseconds. Rounding down would leave the work not quite due.
	return max(0, step-1).Truncate(time.Millisecond) + time.Millisecond, err
}

func (s *Service) untilDue(ctx context.Context, limit time.Duration) (time.Duration, error) {
	var now, due sql.NullString // either database's time scans into text
	err := s.DB().QueryRowContext(ctx, s.dialect.render(nextDueSQL), s.retryParked.Seconds()).Scan(&now, &due)
	if err != nil || !due.Valid {
		return limit, err
	}
	from, badNow := time.Parse(time.RFC3339Nano, now.String)
	to, badDue := time.Parse(time.RFC3339Nano, due.String)
	return min(limit, to.Sub(from)), errors.Join(badNow, badDue)
}

func (s *Service) passTime(ctx context.Context, d time.Duration) error {
	tx, err := s.DB().BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for statement := range strings.SplitSeq(s.dialect.render(passTimeSQL), ";") {
		if _, err := tx.ExecContext(ctx, statement, d.Seconds()); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	s.parts.Engine.SkipAhead(d)
	s.Wake()
	return nil
}
