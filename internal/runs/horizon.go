package runs

import (
	"time"

	clockstore "github.com/millrace/millrace/internal/store/clock"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// Horizons say how far ahead this engine sets the times of its runs and schedules.
func (e *Engine) Horizons() (horizons []clockstore.Horizon) {
	byBackoff := map[time.Duration][]string{}
	for _, kind := range e.Kinds {
		if kind.Concurrency > 0 { // a process that only enqueues need not know the kind's policy
			byBackoff[kind.Backoff.Max] = append(byBackoff[kind.Backoff.Max], kind.Name)
		}
		if kind.worksHooks() {
			horizons = append(horizons, clockstore.HookHorizon(kind.Name, kind.Backoff.Max))
		}
	}
	for backoff, kinds := range byBackoff {
		// A live worker has time to renew a lease that was brought back, however long its own are.
		horizons = append(horizons, clockstore.RunHorizons(kinds, max(e.Config.Lease, 2*maxHeartbeat), backoff)...)
	}
	if len(e.Schedules) > 0 {
		horizons = append(horizons, clockstore.ScheduleHorizon(e.Config.Lease))
	}
	return horizons
}

// broughtBack returns the tick that should come next, if the row's lies so far ahead that a whole
// one would be lost. A tick that fired early, or just before the clock stepped back, is not lost.
// ours is this machine's clock, which must agree: it may be the database's that is slow just now.
func (t Timetable) broughtBack(row runstore.Schedule, ours time.Time) (next time.Time, moved bool) {
	unfiredAfter := func(now time.Time) time.Time {
		tick := t.after(row.NextAt, now)
		if tick.Equal(row.LastTickAt) {
			return t.after(tick, tick)
		}
		return tick
	}
	latest := row.Now.Add(max(0, ours.Sub(row.Now)))
	if ahead := row.NextAt.Sub(latest); ahead <= clockstore.ClockStep || ahead > clockstore.Never {
		return next, false
	}
	// Replicas whose zone rules differ disagree by less than a tick, and must not undo each other.
	if lost := unfiredAfter(latest.Add(clockstore.ClockStep)); row.NextAt.Before(t.after(lost, lost)) {
		return next, false
	}
	return unfiredAfter(latest), true
}
