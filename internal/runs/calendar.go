package runs

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/wait"
)

// calendar is the schedules' clock: the database's, plus what a test has skipped. Moving their
// stored ticks would not do, since cron works out each from the date.
type calendar struct {
	skipped   atomic.Int64
	ticksMade sync.Once
}

func (c *calendar) lead() time.Duration { return time.Duration(c.skipped.Load()) }

func (e *Engine) makeTicks() { e.calendar.ticksMade.Do(func() { e.ticks = wait.NewSignal() }) }

// SkipAhead moves the schedules' clock on by d.
func (e *Engine) SkipAhead(d time.Duration) {
	e.calendar.skipped.Add(int64(d))
	e.makeTicks()
	e.ticks.Raise()
}

// readSchedules returns the rows as the calendar has them.
func (e *Engine) readSchedules(ctx context.Context) ([]runstore.Schedule, error) {
	rows, err := runstore.Schedules(ctx, e.Store)
	if len(rows) > 0 {
		err = e.Store.CheckClock(rows[0].Now)
	}
	lead := e.calendar.lead()
	for i := range rows {
		rows[i].Now, rows[i].BackedUntil = rows[i].Now.Add(lead), rows[i].BackedUntil.Add(lead)
	}
	return rows, err
}

// UntilTicks says, by name, how far off each schedule's next tick is. It is 0 for one that is not declared yet.
func (e *Engine) UntilTicks(ctx context.Context) (map[string]time.Duration, error) {
	rows, err := e.readSchedules(ctx)
	until := map[string]time.Duration{}
	for _, s := range e.Schedules {
		until[s.Name] = 0
		// One that is busy waits for its last run, and not for the clock.
		if at := slices.IndexFunc(rows, func(row runstore.Schedule) bool { return row.Name == s.Name }); at >= 0 {
			if until[s.Name] = rows[at].NextAt.Sub(rows[at].Now); rows[at].Busy && until[s.Name] <= 0 {
				delete(until, s.Name)
			}
		}
	}
	return until, err
}
