package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// ClockTolerance is how far the database's clock and this process's may differ. Beyond it nobody knows
// which is right, so nothing is done that cannot be undone.
const ClockTolerance = 5 * time.Minute

// Now reads the database's clock.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	now, _, err := First(ctx, s, queries.Named("read_clock"), func(t *time.Time) []any { return []any{timeColumn{t}} })
	return now, err
}

// AgreedNow is Now, but fails as CheckClock does.
func (s *Store) AgreedNow(ctx context.Context) (time.Time, error) {
	now, err := s.Now(ctx)
	if err != nil {
		return now, err
	}
	return now, s.CheckClock(now)
}

// CheckClock fails if now, which the database has just given as its time, is far from this process's.
func (s *Store) CheckClock(now time.Time) error {
	off, direction := time.Until(now), "ahead of"
	if off.Abs() <= ClockTolerance {
		return nil
	} else if off < 0 {
		direction = "behind"
	}
	return fmt.Errorf("the database's clock is %s %s this machine's, so nothing falls due and nothing is deleted: "+
		"set the one that is wrong", off.Abs().Round(time.Second), direction)
}

// EarliestAfter is the earliest that a wait which begins now may end, however slow the database's clock is.
func EarliestAfter(wait time.Duration) time.Time { return time.Now().Add(wait - ClockTolerance) }

// EarliestNow is the floor for a stored time from which a retention counts, so that a slow clock in the database shortens none.
func EarliestNow() sql.NullString { return TimeArg(EarliestAfter(0)) }

// LatestNow is the latest that it may be now, however fast the database's clock is.
func LatestNow() time.Time { return time.Now().Add(ClockTolerance) }
