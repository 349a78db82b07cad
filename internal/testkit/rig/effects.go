package rig

import (
	"context"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

// Applying is a transaction that adds value to the effects of "a".
func Applying(value string) func(context.Context, *millrace.Tx) error {
	return func(ctx context.Context, tx *millrace.Tx) error { return Apply(ctx, tx, Event("a", value)) }
}

// Apply is a handler whose effect shows how often it committed, and in which order.
func Apply(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO effects SELECT count(*), $1, $2 FROM effects WHERE aggregate = $1", e.Key, string(e.Payload))
	return err
}

func (r *Rig) HandleLoans(fn func(context.Context, *millrace.Tx, millrace.Event) error, opts ...millrace.HandlerOption) {
	r.T.Helper()
	require.NoError(r.T, r.Handle("ledger", Loans, fn, opts...))
}

func (r *Rig) Effects(key string) []string {
	r.T.Helper()
	return r.Column("SELECT value FROM effects WHERE aggregate = $1 ORDER BY n", key)
}

func ExecIn(ctx context.Context, tx *millrace.Tx, query string) error {
	_, err := tx.ExecContext(ctx, query)
	return err
}
