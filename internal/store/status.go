package store

import (
	"context"
	"time"
)

// rateWindow is the time over which Counts averages the rate of sending.
const rateWindow = 3 * time.Second

// Alarms is what decides whether something is stuck. It is cheap to read with any backlog.
type Alarms struct {
	OldestPending  time.Duration // by the database's clock; 0 if nothing is pending
	DelayedOverdue time.Duration // how long the first delayed event has been both stored and due
	Blocked        int64         // aggregates whose first pending event has failed
	Parked         int64         // aggregates whose first event is parked
}

// Counts is the size of the work. Its cost grows with the backlog.
type Counts struct {
	Pending                              int64
	Delayed                              int64
	SentPerSecond                        float64 // 0 where sent rows are not retained
	Queued                               int64   // events behind parked ones
	RunsFailed, RunsRunning, RunsWaiting int64
	RunsDeferred                         int64         // unfinished runs that have put themselves off
	RunsOverdue                          time.Duration // how long ago the first waiting run was due
}

// ReadAlarms looks now.
func (s *Store) ReadAlarms(ctx context.Context) (Alarms, error) {
	var now, oldest, movable time.Time
	alarms, _, err := first(ctx, s, s.db, "read_alarms", func(a *Alarms) []any {
		return []any{timeColumn{&now}, timeColumn{&oldest}, &a.Blocked, &a.Parked, timeColumn{&movable}}
	})
	alarms.OldestPending, alarms.DelayedOverdue = since(oldest, now), since(movable, now)
	return alarms, err
}

// ReadCounts counts now, except that a large count of delayed events is reused for a while.
func (s *Store) ReadCounts(ctx context.Context) (Counts, error) {
	var now, firstDue time.Time
	counts, _, err := first(ctx, s, s.db, "read_counts", func(c *Counts) []any {
		return []any{
			&c.Pending, &c.SentPerSecond, &c.Queued, &c.RunsFailed, &c.RunsDeferred, &c.RunsRunning, &c.RunsWaiting,
			timeColumn{&firstDue}, timeColumn{&now},
		}
	}, rateWindow.Seconds())
	if err == nil {
		counts.Delayed, err = s.countDelayed(ctx)
	}
	counts.RunsOverdue = since(firstDue, now)
	counts.SentPerSecond /= rateWindow.Seconds()
	return counts, err
}

// since is zero for a time that is null or still to come.
func since(then, now time.Time) time.Duration {
	if then.IsZero() {
		return 0
	}
	return max(0, now.Sub(then))
}
