package inbox

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// longestHold stays under the most that PostgreSQL accepts, 2^31 milliseconds.
const longestHold = 24 * 24 * time.Hour

var errSilentDatabase = fmt.Errorf("%w: it gave no connection, lock or answer in twice inbox.timeout", store.ErrUnavailable)

var errRehearsed = errors.New("the transaction was a rehearsal")

// transaction is one try at a batch.
type transaction struct {
	batch  []*entry
	parked bool
	// intake ends at a stop. So does the try, unless it has called the handler by then.
	intake context.Context
	// limit is the time that middleware's deadline left the try, or 0. It starts with the slot.
	limit time.Duration
	// body decides which entries are to be applied, and calls apply with them.
	body  func(ctx context.Context, tx *store.Tx, apply func([]*entry) error) error
	first *firstTries // nil if no handler will be called
	apply applyFunc
}

// result is how a try went.
type result struct {
	err       error
	handled   bool // the handler was called
	cancelled bool // by a shutdown or a rebalance, as far as we can tell
	refused   bool // by middleware, before any transaction
	took      time.Duration
}

// isOutage reports whether the database is to blame. A handler that hangs also costs its connection.
func (r result) isOutage() bool {
	return errors.Is(r.err, store.ErrUnavailable) && !errors.Is(r.err, context.DeadlineExceeded)
}

// hold is how long the database lets a frozen process keep an aggregate's lock.
func (in *Inbox) hold() time.Duration { return min(in.Config.Timeout, longestHold) + 2*time.Second }

// transact runs t. The handler's time limit starts only when the body applies events, since waiting for
// a slot or a lock is not their fault. A batch has one limit, so that it holds its locks no longer than one event.
func (in *Inbox) transact(ctx context.Context, t transaction) (r result) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	begin := sync.OnceValue(context.AfterFunc(t.intake, func() { cancel(nil) }))
	defer begin()
	trial := t.isTrial()
	if trial {
		leave, err := in.Hunt.Trial(ctx)
		if err != nil {
			return result{err: err}.explained(ctx)
		}
		defer leave()
	}
	release, err := in.Slots.take(ctx, request{holder: in.holder, parked: t.parked, suspect: trial})
	if err != nil {
		return result{err: err}.explained(ctx)
	}
	defer release()
	if t.limit > 0 {
		var end context.CancelFunc
		ctx, end = context.WithTimeout(ctx, t.limit)
		defer end()
	}
	// One hold to get the lock and one to use it. Only a silent database needs more.
	silence := time.AfterFunc(2*in.hold(), func() { cancel(errSilentDatabase) })
	defer silence.Stop()
	endRecord, err := in.recordTry(ctx, t)
	if err != nil {
		in.failures.Add(1)
		return result{err: err, handled: errors.Is(err, errDeadly)}.explained(ctx)
	}
	defer func() { endRecord(r) }()
	opts := store.TxOptions{Name: "handler " + in.Consumer + " of " + in.Topic, Share: store.BackgroundShare, Once: len(t.batch) > 1}
	started := time.Now()
	for again := true; again; again = errors.Is(r.err, errRehearsed) {
		r.err = in.Store.Transact(ctx, opts, func(tx *store.Tx) error {
			r.handled, started = false, time.Now()
			tx.AfterCommit(func(context.Context) { release() }) // before the subscribers of domain events
			if err := tx.RequireSchema(ctx); err != nil {
				return err
			} else if err := in.loadSalt(ctx, tx); err != nil {
				return err
			}
			return t.body(ctx, tx, func(entries []*entry) error {
				if !begin() {
					cancel(nil)
					return ctx.Err()
				}
				r.handled = true
				silence.Reset(2 * in.hold())
				defer time.AfterFunc(in.Config.Timeout, func() {
					cancel(fmt.Errorf("the handler passed its time limit of %s: %w", in.Config.Timeout, context.DeadlineExceeded))
				}).Stop()
				if err := t.apply(ctx, tx, entries); err != nil {
					return err
				}
				return in.rehearse(entries)
			})
		})
	}
	if r.took = time.Since(started); r.err != nil {
		in.failures.Add(1)
	}
	return r.explained(ctx)
}

// rehearse fails if the transaction that has applied entries is to run again.
func (in *Inbox) rehearse(entries []*entry) (err error) {
	for _, e := range entries {
		if in.Rehearse && !e.rehearsed {
			e.rehearsed, err = true, errRehearsed
		}
	}
	return err
}

// explained puts the reason why ctx has ended in place of the error that this caused.
func (r result) explained(ctx context.Context) result {
	switch cause := context.Cause(ctx); {
	case r.err == nil, cause == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		r.err = fmt.Errorf("the message's own deadline passed, as under Watermill's Timeout: %w", ctx.Err())
	case errors.Is(cause, context.DeadlineExceeded), errors.Is(cause, errSilentDatabase):
		r.err = cause
	default:
		r.cancelled = true
	}
	return r
}

// safely turns a panic outside the handler, as in a user's tracer or driver, into a failed try.
func (in *Inbox) safely(try func() result) (r result) {
	defer func() {
		if value := recover(); value != nil {
			r = result{err: fmt.Errorf("panic: %v", value)}
			in.Telemetry.Quiet.Error("the inbox panicked", "panic", telemetry.Printable(fmt.Sprint(value), 500), "stack", string(debug.Stack()))
		}
	}()
	return try()
}
