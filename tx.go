package millrace

import (
	"context"
	"database/sql"

	"github.com/millrace/millrace/internal/adapter"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/runs"
	"github.com/millrace/millrace/internal/store"
)

// Tx is a database transaction that can also publish. Whoever began it commits it: unless
// it came from [Client.Bind], COMMIT and ROLLBACK in its SQL are refused and fail it. A search path
// or a role that its SQL sets does not affect Millrace's own statements.
type Tx struct {
	sealedTx
	client *Client
	inner  *store.Tx
	claim  *runs.Claim      // the run that fences it, if any
	cause  *messaging.Cause // of the ids that it draws, if it has one
	ctx    context.Context  // for Publisher, whose messages may have none
}

// sealedTx is how millracepgx finds inner.
type sealedTx = adapter.Transaction

type txKey struct{}

func (c *Client) newTx(inner *store.Tx, claim *runs.Claim) *Tx {
	return &Tx{sealedTx: adapter.Wrap(inner), client: c, inner: inner, claim: claim, ctx: context.Background()}
}

// Bind lets a transaction that the caller began, and will commit, publish. Millrace cannot
// see that commit, so call [Client.Wake] after it, or its events and runs wait for the next poll.
func (c *Client) Bind(tx *sql.Tx) *Tx {
	return c.newTx(c.store.Bind(tx), nil)
}

// Wake tells the forwarder and the workers, in this process and in others, that a transaction of your own
// has committed. It is only a hint, which saves the wait for their next poll. It never blocks.
func (c *Client) Wake() {
	c.wakeups.Committed(store.Events)
	c.wakeups.Committed(store.Runs)
}

// TxFrom returns the transaction of the command or handler that ctx belongs to.
func TxFrom(ctx context.Context) (*Tx, bool) {
	tx, ok := ctx.Value(txKey{}).(*Tx)
	return tx, ok && tx != nil
}

// ContextWithTx returns a context in which [TxFrom] and a [Client.Publisher] find tx. A transaction
// from [Client.Bind] needs it; those of commands and handlers are in their contexts already.
func ContextWithTx(ctx context.Context, tx *Tx) context.Context {
	return context.WithValue(ctx, txKey{}, tx)
}

// enter returns the context of code that runs inside tx.
func (tx *Tx) enter(ctx context.Context) context.Context {
	tx.ctx = ContextWithTx(ctx, tx)
	return tx.ctx
}

// enterHandler returns the context of one call of a handler.
func (c *Client) enterHandler(ctx context.Context, inner *store.Tx, cause *messaging.Cause) context.Context {
	tx := c.newTx(inner, nil)
	tx.cause = cause
	return tx.enter(ctx)
}

// checkFenced catches a run that began a transaction on a pool of the caller's own.
func (tx *Tx) checkFenced(ctx context.Context) error {
	if claim, inRun := runs.From(ctx); inRun && claim.On(tx.client.store) && tx.claim == nil {
		return runs.ErrUseWithTx
	}
	return nil
}

// ExecContext is [sql.Tx.ExecContext].
func (tx *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return tx.inner.ExecContext(ctx, query, args...)
}

// QueryContext is [sql.Tx.QueryContext].
func (tx *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return tx.inner.QueryContext(ctx, query, args...)
}

// QueryRowContext is [sql.Tx.QueryRowContext].
func (tx *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return tx.inner.QueryRowContext(ctx, query, args...)
}

// PrepareContext is [sql.Tx.PrepareContext]. On SQLite, do not use a statement again after
// it has failed: the transaction may be gone, and only Tx's own methods notice.
func (tx *Tx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	return tx.inner.PrepareContext(ctx, query)
}
