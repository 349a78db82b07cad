package runstore

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/store"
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
	Busy                                 bool   // its last tick has not finished
	Error                                string // of its last tick, if that has failed or is being tried again
}

// DeclareSchedule has a new or changed schedule tick first at next, and leaves any other alone.
func DeclareSchedule(ctx context.Context, s *store.Store, name, spec string, next time.Time, backFor time.Duration) error {
	_, err := s.Write(ctx, queries.Named("declare_schedule"), name, spec, store.TimeArg(next), backFor.Seconds())
	return err
}

// BackSchedule says that a process with the spec that was seen is still alive.
func BackSchedule(ctx context.Context, s *store.Store, seen Schedule, backFor time.Duration) error {
	_, err := s.Write(ctx, queries.Named("back_schedule"), seen.Name, seen.Spec, backFor.Seconds())
	return err
}

// Schedules lists all that any process has declared.
func Schedules(ctx context.Context, s *store.Store) ([]Schedule, error) {
	return store.Collect(ctx, s, queries.Named("list_schedules"), func(r *Schedule) []any {
		return []any{&r.Name, &r.Spec, store.TimeColumn(&r.NextAt), store.TimeColumn(&r.LastTickAt), store.TimeColumn(&r.BackedUntil), store.TimeColumn(&r.Now), &r.Busy, &r.Error}
	}, ScheduleKindPrefix, tickKey)
}

// Tick moves a schedule on to next and enqueues run, in one transaction. It does neither if
// a peer has moved the schedule since it was seen. A nil run skips the tick.
func Tick(ctx context.Context, s *store.Store, seen Schedule, next time.Time, run *NewRun) error {
	var fired time.Time
	if run != nil {
		fired, run.Kind, run.UniqueKey = seen.NextAt, ScheduleKindPrefix+seen.Name, tickKey
	}
	err := s.Transact(ctx, store.TxOptions{Name: "scheduler", IdleLimit: 5 * time.Second}, func(tx *store.Tx) error {
		advanced, err := tx.Exec(ctx, queries.Named("advance_schedule"), seen.Name, store.TimeArg(seen.NextAt), seen.Spec, store.TimeArg(next), store.TimeArg(fired))
		if err != nil || advanced == 0 || run == nil {
			return err
		}
		id, err := Enqueue(ctx, tx, *run)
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
