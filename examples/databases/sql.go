// Package databases saves a loan and publishes its event in one transaction, with each of the
// usual ways to reach PostgreSQL from Go.
package databases

import (
	"context"
	"database/sql"

	"github.com/millrace/millrace"
)

// Loan is a row of the table "loans", and the payload of its event.
type Loan struct {
	ID    string `json:"id"`
	Cents int64  `json:"cents"`
}

var loanOpened = millrace.JSON[Loan]{Topic: "loans", Type: "LoanOpened"}

// OpenWithSQL publishes from a transaction of database/sql, on lib/pq or on pgx's driver.
func OpenWithSQL(ctx context.Context, db *sql.DB, client *millrace.Client, loan Loan) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := loanOpened.Publish(ctx, client.Bind(tx), loan.ID, loan); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "INSERT INTO loans (id, cents) VALUES ($1, $2)", loan.ID, loan.Cents); err != nil {
		return err
	}
	return tx.Commit()
}
