package millracepgx

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// guard keeps a result from reading a connection that its transaction has given back.
type guard struct {
	tx      *transaction
	ctx     context.Context // the statement's
	refusal error           // once it is set, the result is not touched, and may be nil
}

func (g *guard) call(fn func() error) (err error) {
	if g.refusal == nil {
		g.refusal = g.tx.call(g.ctx, func() { err = fn() })
	}
	return cmp.Or(g.refusal, err)
}

type row struct {
	guard
	row pgx.Row
}

func (r *row) Scan(into ...any) error { return r.call(func() error { return r.row.Scan(into...) }) }

type rows struct {
	pgx.Rows
	guard
	closed bool
}

func (r *rows) Next() (more bool) {
	if !r.closed {
		_ = r.call(func() error { more = r.Rows.Next(); return nil }) // Err has it
		r.closed = !more
	}
	return more
}

func (r *rows) Close() {
	if !r.closed {
		_ = r.call(func() error { r.Rows.Close(); return nil }) // Err has it
		r.closed = true
	}
}

func (r *rows) Scan(into ...any) error { return r.call(func() error { return r.Rows.Scan(into...) }) }

func (r *rows) Values() (values []any, _ error) {
	err := r.call(func() (err error) { values, err = r.Rows.Values(); return err })
	return values, err
}

func (r *rows) Err() error {
	if r.refusal != nil {
		return r.refusal
	}
	return r.Rows.Err()
}

func (r *rows) CommandTag() (none pgconn.CommandTag) {
	if r.refusal != nil {
		return none
	}
	return r.Rows.CommandTag()
}

func (r *rows) FieldDescriptions() []pgconn.FieldDescription {
	if r.refusal != nil {
		return nil
	}
	return r.Rows.FieldDescriptions()
}

func (r *rows) RawValues() [][]byte {
	if r.refusal != nil {
		return nil
	}
	return r.Rows.RawValues()
}

// Conn is nil, since nothing could guard what is done with it.
func (*rows) Conn() *pgx.Conn { return nil }

type batchResults struct {
	guard
	pgx.BatchResults
}

func (b *batchResults) Exec() (tag pgconn.CommandTag, _ error) {
	err := b.call(func() (err error) { tag, err = b.BatchResults.Exec(); return err })
	return tag, err
}

func (b *batchResults) Query() (pgx.Rows, error) {
	r := &rows{}
	err := b.call(func() (err error) { r.Rows, err = b.BatchResults.Query(); return err })
	r.guard = b.guard
	return r, err
}

func (b *batchResults) QueryRow() pgx.Row {
	r := &row{}
	_ = b.call(func() error { r.row = b.BatchResults.QueryRow(); return nil }) // Scan has it
	r.guard = b.guard
	return r
}

func (b *batchResults) Close() error { return b.call(func() error { return b.BatchResults.Close() }) }
