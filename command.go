package millrace

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"runtime"

	"github.com/millrace/millrace/internal/requests"
	"github.com/millrace/millrace/internal/runs"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// ErrCommitUnknown is in the error of a transaction whose commit got no answer, as when its
// context ends while PostgreSQL waits for a standby. Its state and its events exist together or
// not at all, and only reading them back in another [Client.Command] tells which.
var ErrCommitUnknown = errors.New("millrace: the transaction may have committed")

// TxOption changes one transaction.
type TxOption func(*txOptions)

type txOptions struct{ store.TxOptions }

// Isolation replaces READ COMMITTED. SQLite is always serializable.
func Isolation(level sql.IsolationLevel) TxOption {
	return func(o *txOptions) { o.Isolation = level }
}

// Command runs fn in a transaction, and commits it unless fn fails or panics. After a
// deadlock or a serialization failure fn runs again, up to ten times in all, so it must have
// no effects but those through tx. It is an error inside a transaction, a handler or a run.
// Under [Client.NewIdempotent] it commits later, with the request's record.
func (c *Client) Command(ctx context.Context, fn func(context.Context, *Tx) error, opts ...TxOption) error {
	if _, inRun := runs.From(ctx); inRun {
		return runs.ErrUseWithTx
	}
	return c.WithTx(ctx, fn, opts...)
}

// WithTx is the one way to a transaction in a run or a schedule. It commits only if this
// worker still holds the run, and PostgreSQL ends it if it idles for a whole runs.lease.
// Elsewhere it is [Client.Command].
func (c *Client) WithTx(ctx context.Context, fn func(context.Context, *Tx) error, opts ...TxOption) (err error) {
	if _, nested := TxFrom(ctx); nested {
		return errors.New("millrace: a transaction inside another, or in a handler, would commit apart from it: use the Tx at hand, or TxFrom(ctx)")
	}
	transact := c.store.Transact
	claim, inRun := runs.From(ctx)
	if inRun {
		if !claim.On(c.store) {
			return errors.New("millrace: WithTx was called on another client than the run's own, which could not fence it")
		}
		transact = claim.Transact
	} else if request, guarded := requests.From(ctx, c.store); guarded {
		transact = request.Transact
	}
	o := txOptions{store.TxOptions{Name: runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name()}}
	for _, opt := range opts {
		opt(&o)
	}
	ctx, span := c.telemetry.Tracer.Start(ctx, "command")
	defer func() { telemetry.End(span, err) }()
	err = transact(ctx, o.TxOptions, func(inner *store.Tx) error {
		tx := c.newTx(inner, claim)
		return fn(tx.enter(ctx), tx)
	})
	if errors.Is(err, store.ErrCommitUnknown) {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return err
}
