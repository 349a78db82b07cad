package millrace

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"runtime"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// ErrCommitUnknown is in the error of a transaction whose commit got no answer. Its state
// and its events exist together or not at all, and only reading them back tells which.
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
func (c *Client) Command(ctx context.Context, fn func(context.Context, *Tx) error, opts ...TxOption) error {
	if _, nested := TxFrom(ctx); nested {
		return errors.New("millrace: Command inside a transaction or a handler would commit apart from it: use the Tx at hand, or TxFrom(ctx)")
	}
	return c.transact(ctx, fn, opts)
}

func (c *Client) transact(ctx context.Context, fn func(context.Context, *Tx) error, opts []TxOption) (err error) {
	o := txOptions{store.TxOptions{Name: runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name()}}
	for _, opt := range opts {
		opt(&o)
	}
	ctx, span := c.telemetry.Tracer.Start(ctx, "command")
	defer func() { telemetry.End(span, err) }()
	err = c.store.Transact(ctx, o.TxOptions, func(inner *store.Tx) error {
		tx := &Tx{client: c, inner: inner}
		return fn(tx.enter(ctx), tx)
	})
	if errors.Is(err, store.ErrCommitUnknown) {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return err
}

// WithCorrelationID returns a context whose events carry id in the header "correlation_id".
// Their handlers get it in their context, and so pass it on.
func WithCorrelationID(ctx context.Context, id string) context.Context {
	return telemetry.WithCorrelation(ctx, id)
}

// CorrelationID returns the id that ctx carries, or "".
func CorrelationID(ctx context.Context) string { return telemetry.Correlation(ctx) }
