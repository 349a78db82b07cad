package main

import (
	"context"

	"github.com/millrace/millrace"
)

// A bank pays once for each key, however often it is asked.
type bank func(key string, l loan) error

func addLedger(client *millrace.Client, pay bank) error {
	payOut := millrace.FireAndForget(client, "pay-out", func(ctx context.Context, l loan) error {
		run, _ := millrace.RunFrom(ctx)
		return pay(run.ID, l)
	})
	book := func(ctx context.Context, tx *millrace.Tx, _ millrace.Event, l loan) error {
		if _, err := tx.ExecContext(ctx, "INSERT INTO ledger VALUES ($1, $2)", l.ID, l.Cents); err != nil {
			return err
		}
		_, err := payOut.Enqueue(ctx, tx, l)
		return err
	}
	return client.Handle("ledger", loanOpened.Topic, loanOpened.Handler(book))
}
