package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace"
)

// handleBatch is handle for a whole batch, with one Publish and one INSERT.
func (l *ledger) handleBatch(ctx context.Context, tx *millrace.Tx, events []millrace.Event) error {
	var receipts []millrace.Event
	var effects, accounts [][]any
	for _, e := range events {
		receipt, due := receiptFor(e)
		if due {
			receipts = append(receipts, receipt)
		}
		effects = append(effects, []any{e.ID, e.Key, digest(e.Payload), receipt.ID, time.Now().UnixMilli(), l.mode})
		accounts = append(accounts, []any{e.Key})
	}
	if err := tx.Publish(ctx, receipts...); err != nil {
		return err
	}
	rows, args := values(effects)
	if _, err := tx.ExecContext(ctx, "INSERT INTO effects (event, account, digest, receipt, at, mode) "+rows, args...); err != nil {
		return err
	}
	var broken bool
	rows, args = values(accounts)
	if err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM broken WHERE account IN ("+rows+"))", args...).Scan(&broken); err != nil {
		return err
	}
	return l.misbehave(len(events), broken)
}

func auditBatch(ctx context.Context, tx *millrace.Tx, events []millrace.Event) error {
	var audits [][]any
	for _, e := range events {
		audits = append(audits, []any{e.ID, e.Key, digest(e.Payload), time.Now().UnixMilli()})
	}
	rows, args := values(audits)
	_, err := tx.ExecContext(ctx, "INSERT INTO audits (event, account, digest, at) "+rows, args...)
	return err
}

// values returns a VALUES list of placeholders, and its arguments.
func values(rows [][]any) (clause string, args []any) {
	tuples := make([]string, len(rows))
	for i, row := range rows {
		places := make([]string, len(row))
		for j, arg := range row {
			args = append(args, arg)
			places[j] = fmt.Sprint("$", len(args))
		}
		tuples[i] = "(" + strings.Join(places, ", ") + ")"
	}
	return "VALUES " + strings.Join(tuples, ", "), args
}
