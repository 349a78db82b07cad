package runs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// firstTries is how many of a kind's hooks may be on their first try at once. They are few, so
// that hooks which hang leave connections to other runs.
const firstTries = 2

var errHookTimeLimit = errors.New("the hook passed its time limit, a third of runs.lease")

// HookFunc compensates for a failed run, in tx.
type HookFunc func(ctx context.Context, tx *store.Tx, claim *Claim, cause error) error

// Hook is what a kind does, once, about each run that has failed for good.
type Hook struct {
	call   HookFunc
	turns  chan struct{}
	causes causes
}

// NewHook returns the hook that calls fn.
func NewHook(fn HookFunc) *Hook { return &Hook{call: fn, turns: make(chan struct{}, firstTries)} }

func (k *Kind) worksHooks() bool { return k.Hook != nil && k.Concurrency > 0 }

// hookLimit lets a first try wait for its turn and for a connection, and then time out, within one lease.
func (e *Engine) hookLimit() time.Duration { return e.Config.Lease / 3 }

// failWithHook records a failure together with its hook, or else alone, for sweepHooks to find.
func (e *Engine) failWithHook(stop context.Context, kind *Kind, claim *Claim, end runstore.RunEnd) {
	end.OwesHook, end.Wait = true, 0
	ctx, cancel := context.WithTimeout(stop, e.hookLimit())
	defer cancel()
	cancelled, err := runstore.RenewRun(ctx, e.Store, claim.Lease)
	switch {
	case cancelled:
		end.Outcome, end.OwesHook = runstore.Cancelled, false
	case err != nil: // record waits for the database
	case claim.Crashes > kind.Crashes: // it may be the hook that kills its process
	case kind.Hook.awaitTurn(ctx):
		err = e.tryHook(stop, kind, claim.Run, end.Cause, &end)
		<-kind.Hook.turns
		if err == nil {
			e.report(claim, end)
			return
		} else if stop.Err() == nil {
			end.HookError, end.Wait = telemetry.ErrorText(err), wait.Backoff(kind.Backoff).After(1)
		}
	}
	if end.OwesHook {
		kind.Hook.causes.keep(claim.ID, end.Cause)
	}
	e.record(stop, claim, end)
}

func (h *Hook) awaitTurn(ctx context.Context) bool {
	select {
	case h.turns <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// tryHook commits the hook if the run owes it, and with it the run's end unless that is nil.
func (e *Engine) tryHook(stop context.Context, kind *Kind, run runstore.Run, cause error, end *runstore.RunEnd) error {
	e.hooksBegun.Add(1)
	defer e.hooksEnded.Add(1)
	claim := &Claim{Run: run, store: e.Store, ofHook: true}
	ctx, cancel := context.WithCancelCause(stop)
	defer cancel(nil)
	waiting := time.AfterFunc(e.hookLimit(), func() { cancel(errHookTimeLimit) })
	defer waiting.Stop()
	name := "failure hook of " + kind.Name
	ctx, span := e.startSpan(ctx, name, claim)
	err := e.Store.Transact(ctx, store.TxOptions{Name: name, IdleLimit: e.Config.Lease, Share: store.BackgroundShare}, func(tx *store.Tx) error {
		if end != nil {
			if err := runstore.FinishRun(ctx, tx, claim.Lease, end); err != nil {
				return err
			}
		}
		if owed, err := runstore.SettleHook(ctx, tx, claim.Lease); !owed {
			return err
		}
		// The wait for a connection takes nothing from the hook. The timer still bounds the commit.
		ctx, end := context.WithTimeoutCause(ctx, e.hookLimit(), errHookTimeLimit)
		defer end()
		waiting.Reset(e.hookLimit())
		err := wait.Call(claim.enter(ctx), func(ctx context.Context) error { return kind.Hook.call(ctx, tx, claim, cause) })
		if ctx.Err() != nil {
			cancel(context.Cause(ctx)) // a hook that was told to stop may have done half its work
		}
		return err
	})
	if err != nil && errors.Is(context.Cause(ctx), errHookTimeLimit) && !errors.Is(err, errHookTimeLimit) {
		err = fmt.Errorf("%w: %w", errHookTimeLimit, err)
	}
	telemetry.End(span, err)
	if err != nil && stop.Err() == nil {
		e.Telemetry.Quiet.Error("a failure hook did not commit, and will be tried again", "kind", kind.Name, "id", claim.ID, "error", telemetry.ErrorText(err))
	}
	return err
}

// HookTries counts the tries of failure hooks. One ends after its commit, once the subscribers of its domain events have returned.
func (e *Engine) HookTries() (begun, ended int64) { return e.hooksBegun.Load(), e.hooksEnded.Load() }

// sweepHooks tries the kind's owed hooks as they fall due, until ctx ends. A try ends with graced.
func (e *Engine) sweepHooks(ctx, graced context.Context, kind *Kind) {
	loop := e.Telemetry.Loop("failure hooks", "cannot keep track of failure hooks; trying again", "kind", kind.Name)
	loop.Repeat(ctx, nil, func() (time.Duration, error) {
		if committed, err := e.sweepHook(graced, kind); !committed {
			return e.poll(), err
		}
		return 0, nil
	})
}

// sweepHook tries one. It also reports whether the next may follow at once, which it may not
// after a failure: on SQLite, hooks that hang would otherwise keep the write lock between them.
func (e *Engine) sweepHook(stop context.Context, kind *Kind) (committed bool, err error) {
	ctx, cancel := context.WithTimeout(stop, e.Config.Lease)
	defer cancel()
	backoff := wait.Backoff(kind.Backoff)
	owed, found, err := runstore.ClaimHook(ctx, e.Store, kind.Name, func(tries int) time.Duration { return max(e.hookLimit(), backoff.After(tries)) })
	if !found {
		return false, err
	}
	owed.Failures = max(0, owed.Failures-1) // as during its last attempt
	err = e.tryHook(stop, kind, owed.Run, kind.Hook.causes.of(owed), nil)
	if err != nil {
		return false, runstore.FailHook(ctx, e.Store, owed, telemetry.ErrorText(err), backoff.After(owed.Tries+1))
	}
	kind.Hook.causes.forget(owed.ID)
	return true, nil
}
