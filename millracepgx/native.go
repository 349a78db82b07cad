package millracepgx

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// native implements Querier. Whatever touches the connection goes through transaction.call.
type native struct {
	tx      *transaction
	admit   func(ctx context.Context, query string) error
	refusal error // of every call, if tx is nil
}

func (n native) call(ctx context.Context, fn func(*pgx.Conn), queries ...string) error {
	if n.tx == nil {
		return n.refusal
	}
	for _, query := range queries {
		if err := n.admit(ctx, query); err != nil {
			return err
		}
	}
	return n.tx.call(ctx, func() { fn(n.tx.conn) })
}

func (n native) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	refused := n.call(ctx, func(c *pgx.Conn) { tag, err = c.Exec(ctx, sql, args...) }, sql)
	return tag, cmp.Or(refused, err)
}

func (n native) Query(ctx context.Context, sql string, args ...any) (_ pgx.Rows, err error) {
	r := &rows{guard: guard{tx: n.tx, ctx: ctx}}
	r.refusal = n.call(ctx, func(c *pgx.Conn) { r.Rows, err = c.Query(ctx, sql, args...) }, sql)
	return r, cmp.Or(r.refusal, err)
}

func (n native) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	r := &row{guard: guard{tx: n.tx, ctx: ctx}}
	r.refusal = n.call(ctx, func(c *pgx.Conn) { r.row = c.QueryRow(ctx, sql, args...) }, sql)
	return r
}

func (n native) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	queries := make([]string, batch.Len())
	for i, queued := range batch.QueuedQueries {
		queries[i] = queued.SQL
	}
	r := &batchResults{guard: guard{tx: n.tx, ctx: ctx}}
	r.refusal = n.call(ctx, func(c *pgx.Conn) { r.BatchResults = c.SendBatch(ctx, batch) }, queries...)
	return r
}

func (n native) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, source pgx.CopyFromSource) (copied int64, err error) {
	refused := n.call(ctx, func(c *pgx.Conn) { copied, err = c.CopyFrom(ctx, table, columns, source) }, "COPY "+table.Sanitize())
	return copied, cmp.Or(refused, err)
}
