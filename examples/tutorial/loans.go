package main

import (
	"context"

	"github.com/millrace/millrace"
)

const schema = `
	CREATE TABLE IF NOT EXISTS loans (id text PRIMARY KEY, cents bigint NOT NULL);
	CREATE TABLE IF NOT EXISTS ledger (loan text NOT NULL, cents bigint NOT NULL)`

type loan struct {
	ID    string `json:"id"`
	Cents int64  `json:"cents"`
}

var loanOpened = millrace.JSON[loan]{Topic: "loans", Type: "LoanOpened"}

func openLoan(ctx context.Context, client *millrace.Client, l loan) error {
	return client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		if _, err := tx.ExecContext(ctx, "INSERT INTO loans VALUES ($1, $2)", l.ID, l.Cents); err != nil {
			return err
		}
		return loanOpened.Publish(ctx, tx, l.ID, l)
	})
}
