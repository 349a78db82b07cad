package databases

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// OpenWithPgx publishes from a native pgx transaction, by the SQL insert. It needs no client.
func OpenWithPgx(ctx context.Context, pool *pgxpool.Pool, loan Loan) error {
	payload, err := json.Marshal(loan)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO millrace_outbox (topic, aggregate_key, type, payload, headers)
			VALUES ('loans', $1, 'LoanOpened', $2, '{"content-type": "application/json"}')`, loan.ID, payload)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, "INSERT INTO loans (id, cents) VALUES ($1, $2)", loan.ID, loan.Cents)
		return err
	})
}
