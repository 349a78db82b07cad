package millracepgx

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/adapter"
)

var (
	errNilTx       = errors.New("millracepgx: the transaction is nil")
	errUsePgxTx    = errors.New("millracepgx: a Tx from Bind only publishes and enqueues: run your own SQL on the pgx.Tx")
	errOtherDriver = errors.New("millracepgx: this transaction is not on pgx, so it has no pgx.Tx to use: " +
		"open the client with millracepgx.WithPool, or use the Tx's own ExecContext and QueryContext")
)

// WithPool uses the service's own pool in place of database.url, and leaves closing it to the caller.
// The pool's size, which must be at least 2, takes the place of database.max_connections. While Run
// goes on, Millrace holds one connection more, on which it hears of other processes' commits.
// While the pool is full, it opens up to three more for its heartbeats and its forwarder.
func WithPool(pool *pgxpool.Pool) millrace.Option {
	return adapter.Lend(lentPool{pool})
}

// Bind lets a transaction that the caller began, and will commit, publish and enqueue. It must be on
// the client's database. The result refuses the query methods of database/sql: use tx for those.
// Millrace cannot see the commit, so call [millrace.Client.Wake] after it, or the work waits for the next poll.
func Bind(c *millrace.Client, tx pgx.Tx) *millrace.Tx {
	bound := c.Bind(nil)
	adapter.Inner(bound).TakeOver(foreignTx{tx}, foreignTx{tx}, errUsePgxTx)
	return bound
}

// Querier is the part of [pgx.Tx] that sqlc's DBTX asks for.
type Querier interface {
	// Exec runs a statement that returns no rows.
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	// Query runs a query. Close its rows before the next call.
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	// QueryRow runs a query for one row, whose Scan returns any error.
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	// SendBatch sends several statements at once. Close its results before the next call.
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	// CopyFrom inserts rows by COPY, and returns how many.
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
}

// Native returns tx as pgx has it. Like a pgx.Tx it is for one goroutine, and its rows and batches must
// be closed before tx is used again. As on tx itself, COMMIT and ROLLBACK are refused and fail the
// transaction. Every call fails once tx has ended, or if the client was not opened with [WithPool].
func Native(tx *millrace.Tx) Querier {
	if tx == nil {
		return native{refusal: errNilTx}
	}
	inner := adapter.Inner(tx)
	switch session := inner.Session().(type) {
	case foreignTx:
		if session.Tx == nil {
			return native{refusal: errNilTx}
		}
		return session.Tx
	case *transaction:
		return native{tx: session, admit: inner.Admit}
	}
	return native{refusal: errOtherDriver}
}
