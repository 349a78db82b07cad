package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// maxHeartbeat is also how soon a worker learns of a cancel.
const maxHeartbeat = 2 * time.Second

// work sees a claim through to its end. stop ends when the grace of a shutdown does.
func (e *Engine) work(stop context.Context, kind *Kind, claim *Claim) {
	leave := sync.OnceFunc(func() { e.leave(kind, claim) })
	defer leave()
	end, ended := kind.before(claim.Run)
	if !ended && !claim.Stopping() {
		ctx, interrupt := context.WithCancelCause(context.WithoutCancel(stop))
		forget := context.AfterFunc(stop, func() { interrupt(errStopping) })
		beating, quit := context.WithCancel(context.WithoutCancel(stop))
		var heart sync.WaitGroup
		heart.Go(func() { e.heartbeat(beating, claim, interrupt) })
		end = e.attempt(ctx, stop, kind, claim)
		forget()
		interrupt(nil)
		quit()
		heart.Wait()
	}
	if end.Outcome == runstore.Failed && kind.Hook != nil {
		leave() // a slow hook must not keep the next run waiting
		e.failWithHook(stop, kind, claim, end)
		return
	}
	e.record(stop, claim, end)
	if strings.HasPrefix(kind.Name, runstore.ScheduleKindPrefix) {
		e.ticks.Raise()
	}
}

// leave frees the claim's slot once both the engine and the work are done with it.
func (e *Engine) leave(kind *Kind, claim *Claim) {
	if claim.users.Add(-1) == 0 {
		claim.leaveHunt()
		kind.busy.Add(-1)
		e.Wakeups.Signal(store.Runs).Raise()
	}
}

func (e *Engine) attempt(ctx, stop context.Context, kind *Kind, claim *Claim) runstore.RunEnd {
	if kind.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, kind.Timeout, errTimeLimit)
		defer cancel()
	}
	ctx, span := e.startSpan(ctx, "run "+kind.Name, claim)
	started := time.Now()
	// Work that ignores its context keeps the run for one more lease, and its slot until it returns.
	patience, giveUp := wait.Outlive(ctx, e.Config.Lease)
	defer giveUp()
	defer context.AfterFunc(stop, giveUp)()
	claim.users.Add(1)
	err := wait.CallUntil(claim.enter(ctx), patience, func(ctx context.Context) error {
		defer e.leave(kind, claim)
		return kind.Work(ctx, claim)
	})
	e.Telemetry.Metrics.RunSeconds.WithLabelValues(kind.Name).Observe(time.Since(started).Seconds())
	telemetry.End(span, err)
	return kind.after(claim.Run, err, context.Cause(ctx))
}

// startSpan continues the trace and the correlation id with which the run was enqueued.
func (e *Engine) startSpan(ctx context.Context, name string, claim *Claim) (context.Context, trace.Span) {
	var headers map[string]string
	_ = json.Unmarshal([]byte(claim.Headers), &headers) // without them the run merely starts a new trace
	return e.Telemetry.Tracer.Start(telemetry.Extract(ctx, headers), name, trace.WithSpanKind(trace.SpanKindConsumer),
		trace.WithAttributes(attribute.String("millrace.run.id", claim.ID), attribute.Int("millrace.run.attempt", claim.Failures+1)))
}

// heartbeat keeps the lease until ctx ends, and interrupts a run that is cancelled or whose
// lease may have passed to a peer.
func (e *Engine) heartbeat(ctx context.Context, claim *Claim, interrupt context.CancelCauseFunc) {
	lease := claim.Lease.Length
	expiry := time.AfterFunc(time.Until(claim.asked.Add(lease)), func() { interrupt(runstore.ErrLeaseLost) })
	defer expiry.Stop()
	for wait.Sleep(ctx, min(lease/4, maxHeartbeat)) {
		asked := time.Now()
		bounded, cancel := context.WithTimeout(ctx, lease)
		cancelled, err := runstore.RenewRun(bounded, e.Store, claim.Lease)
		cancel()
		switch {
		case errors.Is(err, runstore.ErrLeaseLost):
			interrupt(err)
			return
		case err == nil:
			expiry.Reset(time.Until(asked.Add(lease)))
		case ctx.Err() == nil:
			e.Telemetry.Quiet.Warn("cannot renew a run's lease; trying again", "kind", claim.Kind, "error", telemetry.ErrorText(err))
		}
		if cancelled {
			interrupt(errCancelled)
		}
	}
}

// record waits out a database that is down, though after a stop for no longer than the lease.
func (e *Engine) record(stop context.Context, claim *Claim, end runstore.RunEnd) {
	if end.Outcome == runstore.Succeeded && e.successes.store(stop, e.Store, claim.Lease, e.Config.Lease/4) {
		e.report(claim, end)
		return
	}
	ctx, cancel := wait.Outlive(stop, e.Config.Lease)
	defer cancel()
	backoff := wait.Backoff{Min: 50 * time.Millisecond, Max: e.poll()}.Capped(e.poll())
	loop := e.Telemetry.Loop("recording runs", "cannot record a run's outcome; trying again", "kind", claim.Kind)
	err := loop.Retry(ctx, backoff.After, e.Config.Lease, func(ctx context.Context) error {
		err := runstore.EndRun(ctx, e.Store, claim.Lease, &end)
		if errors.Is(err, runstore.ErrLeaseLost) {
			e.Telemetry.Quiet.Warn("a run's lease had passed to another worker", "kind", claim.Kind, "id", claim.ID)
			return nil
		} else if err == nil {
			e.report(claim, end)
		}
		return err
	})
	if err == nil && end.Outcome == "" {
		e.Wakeups.Committed(store.Runs)
	}
}

func (e *Engine) report(claim *Claim, end runstore.RunEnd) {
	outcome := cmp.Or(end.Outcome, "handed_back")
	switch {
	case end.Outcome == runstore.Failed:
		e.Telemetry.Quiet.Error("a run has failed for good: see `millrace runs list --state failed`", "kind", claim.Kind, "id", claim.ID, "error", end.Error)
	case end.Deferred:
		outcome = "deferred"
	case end.Outcome == "" && end.Error != "":
		outcome = "retried"
		e.Telemetry.Quiet.Warn("a run failed, and will be tried again", "kind", claim.Kind, "id", claim.ID, "error", end.Error)
	}
	e.Telemetry.Metrics.RunAttempts.WithLabelValues(claim.Kind, outcome).Inc()
}
