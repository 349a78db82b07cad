package runs

import (
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// Schedule enqueues a run at each tick. The run's arguments are the tick's time.
type Schedule struct {
	Name       string
	Timetable  Timetable
	SkipMissed bool

	declared bool
}

func (e *Engine) tickAll(ctx context.Context) {
	loop := e.Telemetry.Loop("schedules", "cannot advance the schedules; trying again")
	loop.Repeat(ctx, e.ticks, func() (time.Duration, error) { return e.tickDue(ctx) })
}

// tickDue takes the ticks that are due, and returns how long no other will be.
func (e *Engine) tickDue(ctx context.Context) (rest time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, e.Config.Lease)
	defer cancel()
	rest = e.poll()
	rows, err := e.readSchedules(ctx)
	for i := 0; i < len(e.Schedules) && err == nil; i++ {
		s := e.Schedules[i]
		at := slices.IndexFunc(rows, func(row runstore.Schedule) bool { return row.Name == s.Name })
		switch {
		case at < 0 || !s.declared:
			rest, err = 0, e.declare(ctx, s)
		case rows[at].Spec != s.Timetable.spec:
			s.declared = rows[at].BackedUntil.After(rows[at].Now) // the build that declared it may be gone
		case rows[at].BackedUntil.Before(rows[at].Now.Add(e.Config.Lease / 2)):
			rest, err = 0, runstore.BackSchedule(ctx, e.Store, rows[at], e.Config.Lease)
		case rows[at].NextAt.After(rows[at].Now):
			var until time.Duration
			until, err = e.untilTick(ctx, s, rows[at])
			rest = min(rest, until)
		case !rows[at].Busy: // a tick waits for the last to finish
			rest, err = 0, e.tick(ctx, s, rows[at])
		}
	}
	if err != nil {
		return e.poll(), err
	}
	return rest, nil
}

// declare happens at the start and when no other spec is backed, or two builds would keep resetting each other.
func (e *Engine) declare(ctx context.Context, s *Schedule) error {
	now, err := e.Store.AgreedNow(ctx)
	if err == nil {
		now = now.Add(e.calendar.lead())
		err = runstore.DeclareSchedule(ctx, e.Store, s.Name, s.Timetable.spec, s.Timetable.after(now, now), e.Config.Lease)
	}
	s.declared = err == nil
	return err
}

// untilTick returns how long to wait for a tick that is not due, and brings back one that lies too far ahead.
func (e *Engine) untilTick(ctx context.Context, s *Schedule, seen runstore.Schedule) (time.Duration, error) {
	next, moved := s.Timetable.broughtBack(seen, time.Now())
	if !moved {
		return seen.NextAt.Sub(seen.Now), nil
	}
	err := runstore.Tick(ctx, e.Store, seen, next, nil)
	if err == nil {
		e.Telemetry.Log.WarnContext(ctx, "a schedule's next tick lay too far ahead, and was brought back: the database's clock was fast",
			"schedule", s.Name, "from", seen.NextAt, "to", next)
	}
	return next.Sub(seen.Now), err
}

func (e *Engine) tick(ctx context.Context, s *Schedule, seen runstore.Schedule) error {
	next := s.Timetable.after(seen.NextAt, seen.Now)
	if s.SkipMissed && s.Timetable.missed(seen.NextAt, seen.Now) {
		return runstore.Tick(ctx, e.Store, seen, next, nil)
	}
	run, err := New(context.Background(), "", seen.NextAt, nil, nil)
	if err == nil {
		err = runstore.Tick(ctx, e.Store, seen, next, &run)
	}
	e.Wakeups.Signal(store.Runs).Raise()
	return err
}
