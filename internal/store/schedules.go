package store

import (
	"context"
	"errors"
	"time"
)

const (
	// ScheduleKindPrefix and a schedule's name are the kind of its runs.
	ScheduleKindPrefix = "schedule:"
	// tickKey is the unique key of every tick, which keeps a schedule from overlapping itself.
	tickKey = "tick"
)

var errStillBusy = errors.New("the last tick has not finished")

// Schedule is a schedule's row, as read at Now on the database's clock.
type Schedule struct {
	Name, Spec                           string
	NextAt, LastTickAt, BackedUntil, Now time.Time
	Busy                                 bool // its last tick has not finished
}

// Now reads the database's clock.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	now, _, err := first(ctx, s, s.db, "read_clock", func(t *time.Time) []any { return []any{timeColumn{t}} })
	return now, err
}

// DeclareSchedule has a new or changed schedule tick first at next, and leaves any other alone.
func (s *Store) DeclareSchedule(ctx context.Context, name, spec string, next time.Time, backFor time.Duration) error {
	_, err := s.write(ctx, "declare_schedule", name, spec, timeArg(next), backFor.Seconds())
	return err
}

// BackSchedule says that a process with the spec that was seen is still alive.
func (s *Store) BackSchedule(ctx context.Context, seen Schedule, backFor time.Duration) error {
	_, err := s.write(ctx, "back_schedule", seen.Name, seen.Spec, backFor.Seconds())
	return err
}

// Schedules lists all that any process has declared.
func (s *Store) Schedules(ctx context.Context) ([]Schedule, error) {
	return collect(ctx, s, s.db, "list_schedules", func(r *Schedule) []any {
		return []any{&r.Name, &r.Spec, timeColumn{&r.NextAt}, timeColumn{&r.LastTickAt}, timeColumn{&r.BackedUntil}, timeColumn{&r.Now}, &r.Busy}
	}, ScheduleKindPrefix, tickKey)
}

// Tick moves a schedule on to next and enqueues run, in one transaction. It does neither if
// a peer has moved the schedule since it was seen. A nil run skips the tick.
func (s *Store) Tick(ctx context.Context, seen Schedule, next time.Time, run *NewRun) error {
	var fired time.Time
	if run != nil {
		fired, run.Kind, run.UniqueKey = seen.NextAt, ScheduleKindPrefix+seen.Name, tickKey
	}
	err := s.Transact(ctx, TxOptions{Name: "scheduler", IdleLimit: 5 * time.Second}, func(tx *Tx) error {
		advanced, err := s.exec(ctx, tx, "advance_schedule", seen.Name, timeArg(seen.NextAt), seen.Spec, timeArg(next), timeArg(fired))
		if err != nil || advanced == 0 || run == nil {
			return err
		}
		id, err := tx.Enqueue(ctx, *run)
		if err == nil && id != run.ID {
			return errStillBusy
		}
		return err
	})
	if errors.Is(err, errStillBusy) {
		return nil
	}
	return err
}
