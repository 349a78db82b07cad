package clockstore

import (
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// A database whose clock is fast for a moment writes times that are far ahead once it is right
// again, and work would wait for them. So each kind of stored time has a limit, the furthest
// ahead that it is ever set, and a time well beyond its limit is brought back to it.
const (
	// ClockStep is how far the clock may step back with no time being moved. read_alarms has it too.
	ClockStep = time.Minute
	// Never is how far ahead a time is taken to be meant, as in never.sql.
	Never = 36525 * 24 * time.Hour
	// peerMargin leaves alone the times of a build whose settings are longer by up to this much.
	// Beyond it, that build's leases and backoffs end sooner, which costs at most a repeat.
	peerMargin = 15 * time.Minute
)

// No index holds most of these times, so a look costs more as the backlog grows. Each rests in
// proportion to what it took.
const (
	restPerLook = 50
	minLookRest = 5 * time.Second
	maxLookRest = 10 * time.Minute
)

// TimeLimit is how far ahead one kind of stored time can be.
type TimeLimit struct {
	times     string // names the queries find_* and bring_back_*
	kinds     []string
	limit, to time.Duration // a time beyond limit is set to to
	warning   string
}

const broughtBack = "stored times lay too far ahead, and were brought back: " +
	"the database's clock was fast, or another build has much longer settings"

func timeLimit(times string, longest time.Duration, kinds ...string) TimeLimit {
	h := TimeLimit{times: times, kinds: kinds, limit: ClockStep, to: min(longest, Never), warning: broughtBack}
	if longest != 0 {
		h.limit = h.to + peerMargin
	}
	return h
}

// OutboxTimeLimits are those of a forwarder with this lease and this longest wait after a failure.
func OutboxTimeLimits(lease, backoff time.Duration) []TimeLimit {
	backoffs := timeLimit("outbox_backoffs", backoff)
	backoffs.to = 0 // an event has no attempts to run out of
	return []TimeLimit{timeLimit("outbox_leases", lease), backoffs}
}

// ParkedTimeLimit is that of the time when a parked event was last tried.
func ParkedTimeLimit() TimeLimit { return timeLimit("parked_tries", 0) }

// ScheduleTimeLimit is that of the time until which a schedule's spec is backed.
func ScheduleTimeLimit(backFor time.Duration) TimeLimit {
	return timeLimit("schedule_backings", backFor)
}

// RunTimeLimits are those of the kinds of run that share this lease and this longest backoff.
func RunTimeLimits(kinds []string, lease, backoff time.Duration) []TimeLimit {
	dates := timeLimit("run_dates", 0, kinds...)
	dates.warning = "runs with a start time were enqueued while the database's clock was fast, and those with StartAfter " +
		"may start late: see `millrace runs list --state waiting`, and start one with `millrace runs retry`"
	return []TimeLimit{timeLimit("run_starts", 0, kinds...), timeLimit("run_leases", lease, kinds...), timeLimit("run_backoffs", backoff, kinds...), dates}
}

// HookTimeLimit is that of the next try of a kind's failure hook.
func HookTimeLimit(kind string, longest time.Duration) TimeLimit {
	return timeLimit("run_hooks", longest, kind)
}

// Repair brings back the times that lie beyond them until ctx ends, beside any number of peers.
// It makes one look at a time, so that it never takes more than one connection.
func Repair(ctx context.Context, s *store.Store, limits []TimeLimit, t *telemetry.Telemetry) {
	due, loops := make([]time.Time, len(limits)), make([]*telemetry.Loop, len(limits))
	for i := range loops {
		loops[i] = t.Loop("clock", "cannot look for stored times that lie too far ahead; trying again")
		defer loops[i].Clear()
	}
	for len(due) > 0 {
		soonest := slices.MinFunc(due, time.Time.Compare)
		if !wait.Sleep(ctx, time.Until(soonest)) {
			return
		}
		i, started := slices.Index(due, soonest), time.Now()
		moved, err := bringBack(ctx, s, limits[i], time.Now)
		loops[i].Report(ctx, err)
		rest := time.Since(started) // while there may be more, this leaves other writers half of the time
		switch {
		case moved > 0:
			t.Log.WarnContext(ctx, limits[i].warning, "times", limits[i].times, "rows", moved)
		case err != nil:
			rest = max(rest, minLookRest) // an outage says nothing about the backlog
		default:
			rest = min(max(rest*restPerLook, minLookRest), maxLookRest)
		}
		due[i] = time.Now().Add(rest)
	}
}

// bringBack moves one batch. It reads first, so that finding nothing takes no lock.
func bringBack(ctx context.Context, s *store.Store, h TimeLimit, ourClock func() time.Time) (moved int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	args := []any{h.limit.Seconds()}
	if h.kinds != nil {
		args = append(args, store.List(h.kinds))
	}
	if _, found, err := store.First(ctx, s, queries.Named("find_"+h.times), store.Single[string], args...); !found {
		return 0, err
	}
	now, err := s.Now(ctx)
	if err != nil {
		return 0, err
	}
	// It may be the database's clock that is slow just now, so the time must be too far ahead by ours as well.
	slow := max(0, ourClock().Sub(now))
	args[0] = h.limit.Seconds() + slow.Seconds()
	return s.Write(ctx, queries.Named("bring_back_"+h.times), append(args, h.to.Seconds())...)
}
