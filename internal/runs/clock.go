package runs

import (
	"time"

	clockstore "github.com/millrace/millrace/internal/store/clock"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// TimeLimits say how far ahead this engine sets the times of its runs and schedules.
func (e *Engine) TimeLimits() (limits []clockstore.TimeLimit) {
	byBackoff := map[time.Duration][]string{}
	for _, kind := range e.Kinds {
		if kind.Concurrency > 0 { // a process that only enqueues need not know the kind's policy
			byBackoff[kind.Backoff.Max] = append(byBackoff[kind.Backoff.Max], kind.Name)
		}
		if kind.worksHooks() {
			limits = append(limits, clockstore.HookTimeLimit(kind.Name, kind.Backoff.Max))
		}
	}
	for backoff, kinds := range byBackoff {
		// A live worker has time to renew a lease that was brought back, however long its own are.
		limits = append(limits, clockstore.RunTimeLimits(kinds, max(e.Config.Lease, 2*maxHeartbeat), backoff)...)
	}
	if len(e.Schedules) > 0 {
		limits = append(limits, clockstore.ScheduleTimeLimit(e.Config.Lease))
	}
	return limits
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
