// Package runs does background work: fire-and-forget runs, durable runs and schedules.
//
// Work is never called inside a transaction, because it calls out and may take hours.
//
// The engine is our own because neither River v0.51 nor DBOS v1.9 promptly hands a crashed
// worker's long job to a peer.
package runs

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/hunt"
	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// Kind is a kind of run that this process can do.
type Kind struct {
	Name string
	Policy
	Work func(context.Context, *Claim) error
	Hook *Hook // may be nil

	busy atomic.Int64
}

func (k *Kind) room() int { return k.Concurrency - int(k.busy.Load()) }

// Engine works the runs of its kinds and ticks its schedules, beside any number of peers.
type Engine struct {
	Config    config.Runs
	Grace     time.Duration // how long runs may go on after a stop
	Store     *store.Store
	Telemetry *telemetry.Telemetry
	Wakeups   *store.Wakeups
	Hunt      *hunt.Hunt
	Kinds     []*Kind
	Schedules []*Schedule

	ticks     wait.Signal // raised when a tick's run has ended
	calendar  calendar
	successes successes

	hooksBegun, hooksEnded atomic.Int64
}

// Run works until ctx ends. Its runs then have the grace to finish, and the rest are cancelled and handed back.
func (e *Engine) Run(ctx context.Context) {
	if len(e.Kinds) == 0 {
		return
	}
	e.makeTicks()
	graced, endGrace := wait.Outlive(ctx, e.Grace)
	defer endGrace()
	var working sync.WaitGroup
	defer working.Wait()
	working.Go(func() { e.Store.Prune(ctx, runstore.FinishedRuns, e.Config.Retention, e.Telemetry) })
	if len(e.Schedules) > 0 {
		working.Go(func() { e.tickAll(ctx) })
	}
	for _, kind := range e.Kinds {
		if kind.worksHooks() {
			working.Go(func() { e.sweepHooks(ctx, graced, kind) })
		}
	}
	// A claim that shutdown cut in half would later count as a crash.
	finishing, cancel := wait.Outlive(ctx, e.Config.Lease/3)
	defer cancel()
	start := func(kind *Kind, claim *Claim) {
		kind.busy.Add(1)
		claim.stop = ctx
		claim.users.Add(1)
		working.Go(func() { e.work(graced, kind, claim) })
	}
	loop := e.Telemetry.Loop("claiming runs", "cannot claim runs; trying again")
	loop.Repeat(ctx, e.Wakeups.Signal(store.Runs), func() (time.Duration, error) { return e.claimDue(finishing, start) })
}

// poll is also how late an expired lease may be noticed.
func (e *Engine) poll() time.Duration { return min(e.Config.Poll, e.Config.Lease/4) }

// claimDue starts what is due and has room, and returns how long nothing more will be.
func (e *Engine) claimDue(ctx context.Context, start func(*Kind, *Claim)) (rest time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, e.Config.Lease)
	defer cancel()
	var wanted []string
	for _, kind := range e.Kinds {
		if kind.room() > 0 {
			wanted = append(wanted, kind.Name)
		}
	}
	if rest = e.poll(); len(wanted) == 0 {
		return rest, nil
	}
	nextRuns, err := runstore.NextRuns(ctx, e.Store, wanted)
	for _, kind := range e.Kinds {
		next, exists := nextRuns[kind.Name]
		if !exists {
			continue
		} else if next.Wait > 0 {
			rest = min(rest, next.Wait)
			continue
		}
		asked := time.Now()
		limit, crashes, leaveHunt := e.terms(kind, next)
		claimed, err := runstore.ClaimRuns(ctx, e.Store, kind.Name, limit, crashes, e.Config.Lease)
		if len(claimed) == 0 || claimed[0].Crashes == 0 { // a peer was quicker
			leaveHunt()
		}
		if err != nil {
			return e.poll(), err
		}
		if len(claimed) == 0 && next.Crashes >= crashes {
			e.Telemetry.Quiet.Warn("a run that has crashed waits for its turn, while Millrace looks for what kills the process", "kind", kind.Name)
		}
		for _, run := range claimed {
			start(kind, newClaim(e.Store, run, asked, leaveHunt))
		}
		if len(claimed) > 0 {
			rest = 0 // to learn when the next is due
		}
	}
	return rest, err
}

// terms says how many runs of a kind may be claimed now, and below how many crashes. A run that has crashed needs a place
// in the hunt. Runs that have not go on meanwhile, so that a long suspect does not stop the service.
func (e *Engine) terms(kind *Kind, next runstore.NextRun) (limit, crashes int, leaveHunt func()) {
	if next.Crashes >= kind.Crashes { // it will be failed, not started
		return 1, math.MaxInt32, func() {}
	} else if next.Crashes > 0 {
		if leave, joined := e.Hunt.Join(hunt.Company(next.Crashes, kind.Crashes)); joined {
			return 1, next.Crashes + 1, leave
		}
	}
	return kind.room(), 1, func() {}
}
