package databases

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracepgx"
)

// OpenWithPgx publishes from a native pgx transaction.
func OpenWithPgx(ctx context.Context, pool *pgxpool.Pool, client *millrace.Client, loan Loan) error {
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if err := loanOpened.Publish(ctx, millracepgx.Bind(client, tx), loan.ID, loan); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "INSERT INTO loans (id, cents) VALUES ($1, $2)", loan.ID, loan.Cents)
		return err
	})
	if err == nil {
		client.Wake()
	}
	return err
}
