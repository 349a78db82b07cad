package millrace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/runs"
	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// Job is a kind of run, whose arguments are an A. They are stored as JSON of at most 1 MiB.
type Job[A any] struct {
	client *Client
	hooked atomic.Bool
	kind   string
	err    error // of its registration
}

// FireAndForget registers a short call out that must survive a restart. Run calls fn at least
// once for each run, outside any transaction. fn should return an error once ctx ends: nil
// means that the work is done. A mistake in the registration is an error from Run and Enqueue.
func FireAndForget[A any](c *Client, kind string, fn func(context.Context, A) error, opts ...JobOption) *Job[A] {
	opts = append([]JobOption{JobTimeout(5 * time.Minute)}, opts...)
	return newJob(c, kind, fn != nil, opts, func(ctx context.Context, args A, _ *runs.Claim) error { return fn(ctx, args) })
}

// Durable is [FireAndForget] for long work, which resumes from its last checkpoint after a
// failure, a crash or a deploy. It has no time limit unless [JobTimeout] sets one. A checkpoint
// does not reset the counts of attempts and crashes, so raise both limits for a run that lasts days.
func Durable[A, S any](c *Client, kind string, fn func(context.Context, A, *Checkpointer[S]) error, opts ...JobOption) *Job[A] {
	return newJob(c, kind, fn != nil, opts, func(ctx context.Context, args A, claim *runs.Claim) error {
		cp := &Checkpointer[S]{claim: claim}
		if _, err := cp.decode(); err != nil {
			return err
		}
		return fn(ctx, args, cp)
	})
}

func newJob[A any](c *Client, kind string, hasFunc bool, opts []JobOption, work func(context.Context, A, *runs.Claim) error) *Job[A] {
	err := c.register(fmt.Sprintf("the job %q", kind), func() error {
		if err := checkName("kind", kind); err != nil {
			return err
		} else if !hasFunc {
			return errNilFunction
		} else if strings.HasPrefix(kind, runstore.ScheduleKindPrefix) {
			return fmt.Errorf("kinds that start with %q belong to schedules", runstore.ScheduleKindPrefix)
		}
		return addKind(c, kind, opts, work)
	})
	c.failRun(err)
	return &Job[A]{client: c, kind: kind, err: err}
}

// failRun leaves it to Run to return the error, if any, of a registration that cannot.
func (c *Client) failRun(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.misregistered = errors.Join(c.misregistered, err)
}

func addKind[A any](c *Client, name string, opts []JobOption, work func(context.Context, A, *runs.Claim) error) error {
	policy := newPolicy(opts)
	if err := policy.Check(); err != nil {
		return err
	}
	if slices.ContainsFunc(c.engine.Kinds, func(k *runs.Kind) bool { return k.Name == name }) {
		return errors.New("the name is taken")
	}
	c.engine.Kinds = append(c.engine.Kinds, &runs.Kind{Name: name, Policy: policy, Work: func(ctx context.Context, claim *runs.Claim) error {
		args, err := runs.Decode[A]("arguments", claim.Args)
		if err != nil {
			return err
		}
		return work(ctx, args, claim)
	}})
	return nil
}

// Enqueue adds a run, which exists only if tx commits, and returns its id. In a handler or a failure
// hook the id is derived as an event's is (see [Tx.Publish]), from the job's kind and the unique key. If a
// run with that id is still retained, Enqueue adds no other.
func (j *Job[A]) Enqueue(ctx context.Context, tx *Tx, args A, opts ...EnqueueOption) (id string, err error) {
	if j.err != nil {
		return "", j.err
	}
	if id, err = j.enqueue(ctx, tx, args, opts); err != nil {
		return "", fmt.Errorf("millrace: enqueue %s: %w", j.kind, err)
	}
	return id, nil
}

func (j *Job[A]) enqueue(ctx context.Context, tx *Tx, args A, opts []EnqueueOption) (string, error) {
	if err := j.checkTx(tx, "enqueue"); err != nil {
		return "", err
	}
	run, err := runs.New(ctx, j.kind, args, tx.cause, tx.claim)
	if err != nil {
		return "", err
	}
	run.Hooked = j.hooked.Load()
	o := enqueueOptions{run: &run}
	for _, opt := range opts {
		opt(&o)
	}
	if err := errors.Join(o.err, tx.checkFenced(ctx), tx.inner.RequireSchema(ctx)); err != nil {
		return "", err
	}
	if tx.cause != nil {
		run.ID = tx.cause.RunID(j.client.cfg.Service, j.kind, run.UniqueKey)
	}
	tx.inner.AfterCommit(func(context.Context) { tx.client.wakeups.Committed(store.Runs) })
	id, err := runstore.Enqueue(ctx, tx.inner, run)
	if err == nil && tx.claim != nil && id == tx.claim.ID {
		return "", errors.New("this run itself holds the unique key, so its successor would be dropped: give that another key")
	}
	return id, err
}

func (j *Job[A]) checkTx(tx *Tx, verb string) error {
	if tx == nil {
		return fmt.Errorf("tx is nil: %s inside Command, a handler or WithTx", verb)
	} else if ours, other := j.client.cfg.Service, tx.client.cfg.Service; other != ours {
		return fmt.Errorf("the job belongs to the service %q, but tx to %q, which would never work the run", ours, other)
	}
	return nil
}

// Cancel calls off a run of the job if tx commits. It returns true only if the run has never
// started, and now never will. Any other unfinished run gets no further attempt, and one under way
// is asked to stop, but it may have had its effect and may still succeed. Cancel leaves a finished
// run, another job's or an unknown id alone. A cancelled run does not get [Job.OnFailure].
// Its [UniqueKey] is free at once, so another run with that key may start before it has stopped.
func (j *Job[A]) Cancel(ctx context.Context, tx *Tx, id string) (cancelled bool, err error) {
	if j.err != nil {
		return false, j.err
	}
	if err = j.checkTx(tx, "cancel"); err == nil {
		err = errors.Join(tx.checkFenced(ctx), tx.inner.RequireSchema(ctx))
	}
	if err == nil {
		cancelled, err = runstore.CancelRun(ctx, tx.inner, j.kind, id)
	}
	if err != nil {
		return false, fmt.Errorf("millrace: cancel %s: %w", j.kind, err)
	}
	return cancelled, nil
}

// RunInfo describes the run that is being worked.
type RunInfo struct {
	// ID stays the same through retries and takeovers: it is the idempotency key for calls out.
	ID, Kind string
	// Attempt counts from 1. A crash or a restart does not raise it.
	Attempt int
	// Tick is when a schedule's run was due, and zero for a job's.
	Tick time.Time
}

// RunFrom describes the run that ctx belongs to.
func RunFrom(ctx context.Context) (RunInfo, bool) {
	claim, ok := runs.From(ctx)
	if !ok {
		return RunInfo{}, false
	}
	info := RunInfo{ID: claim.ID, Kind: claim.Kind, Attempt: claim.Failures + 1}
	if strings.HasPrefix(claim.Kind, runstore.ScheduleKindPrefix) {
		info.Tick, _ = runs.Decode[time.Time]("tick", claim.Args) // the run would not have started
	}
	return info, true
}
