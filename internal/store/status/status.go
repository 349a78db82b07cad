package statusstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// rateWindow is the time over which Counts averages the rate of sending.
const rateWindow = 3 * time.Second

// Alarms is what decides whether something is stuck. It is cheap to read with any backlog.
type Alarms struct {
	OldestPending  time.Duration // by the database's clock; 0 if nothing is pending
	DelayedOverdue time.Duration // how long the first delayed event has been both stored and due
	Blocked        int64         // aggregates whose first pending event has failed
	Parked         int64         // aggregates whose first event has failed, or is about to be tried
	Late           int64         // events that came after later ones
}

// Counts is the size of the work. Its cost grows with the backlog.
type Counts struct {
	Pending                              int64
	Delayed                              int64
	SentPerSecond                        float64 // 0 where sent rows are not retained
	Queued                               int64   // events behind parked ones
	BehindGaps                           int64   // waiting events, but for each aggregate's first
	RunsFailed, RunsRunning, RunsWaiting int64
	RunsDeferred                         int64         // unfinished runs that have put themselves off
	RunsOverdue                          time.Duration // how long ago the first waiting run was due
}

// ReadAlarms looks now.
func ReadAlarms(ctx context.Context, s *store.Store) (Alarms, error) {
	var now, oldest, movable time.Time
	alarms, _, err := store.First(ctx, s, queries.Named("read_alarms"), func(a *Alarms) []any {
		return []any{store.TimeColumn(&now), store.TimeColumn(&oldest), &a.Blocked, &a.Parked, &a.Late, store.TimeColumn(&movable)}
	})
	alarms.OldestPending, alarms.DelayedOverdue = store.Since(oldest, now), store.Since(movable, now)
	return alarms, err
}

// ReadCounts counts now, except that a large count of delayed events is reused for a while.
func (c *Counter) ReadCounts(ctx context.Context, s *store.Store) (Counts, error) {
	var now, firstDue time.Time
	counts, _, err := store.First(ctx, s, queries.Named("read_counts"), func(c *Counts) []any {
		return []any{
			&c.Pending, &c.SentPerSecond, &c.Queued, &c.BehindGaps, &c.RunsFailed, &c.RunsDeferred, &c.RunsRunning, &c.RunsWaiting,
			store.TimeColumn(&firstDue), store.TimeColumn(&now),
		}
	}, rateWindow.Seconds())
	if err == nil {
		counts.Delayed, err = c.countDelayed(ctx, s)
	}
	counts.RunsOverdue = store.Since(firstDue, now)
	counts.SentPerSecond /= rateWindow.Seconds()
	return counts, err
}
