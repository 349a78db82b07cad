package main

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace"
)

const (
	failOneIn = 200

	receiptTopic = "receipts"
	auditorName  = "audit"
)

var (
	errHiccup = errors.New("the handler fails now and then, on purpose")
	errBroken = errors.New("the account is broken until the harness mends it")
)

// A ledger applies events. Its table has no constraint that would hide a repeat.
type ledger struct {
	traps     *traps
	failOneIn int64
	calls     atomic.Int64
}

// apply fails only after it has written, so that a failure has something to roll back.
func (l *ledger) apply(ctx context.Context, tx executor, e millrace.Event, receipt string) error {
	var broken bool
	err := tx.QueryRowContext(ctx, `INSERT INTO effects (event, account, digest, receipt, at) VALUES ($1, $2, $3, $4, $5)
		RETURNING EXISTS (SELECT 1 FROM broken WHERE broken.account = $2)`,
		e.ID, e.Key, digest(e.Payload), receipt, time.Now().UnixMilli()).Scan(&broken)
	if err != nil {
		return err
	}
	l.traps.freezeIfAsked()
	l.traps.dawdleIfAsked()
	switch {
	case broken:
		return errBroken
	case l.calls.Add(1)%l.failOneIn == 0:
		return errHiccup
	}
	return nil
}

// handle also publishes a receipt for a posting's first two events on one of its accounts. The id is
// new in each call, so that no inbox can hide a receipt that should have rolled back.
func (l *ledger) handle(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	if !strings.HasSuffix(e.ID, "/0") && !strings.HasSuffix(e.ID, "/2") {
		return l.apply(ctx, tx, e, "")
	}
	receipt := millrace.Event{ID: e.ID + "/" + rand.Text()[:8], Topic: receiptTopic, Key: e.Key, Type: "booked", Payload: e.Payload}
	if err := tx.Publish(ctx, receipt); err != nil {
		return err
	}
	return l.apply(ctx, tx, e, receipt.ID)
}

func audit(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO audits (event, account, digest, at) VALUES ($1, $2, $3, $4)",
		e.ID, e.Key, digest(e.Payload), time.Now().UnixMilli())
	return err
}

func (p *process) consume(ctx context.Context) error {
	l := &ledger{traps: p.traps, failOneIn: failOneIn}
	if err := errors.Join(p.client.Handle(consumerName, topic, l.handle), p.client.Handle(auditorName, receiptTopic, audit)); err != nil {
		return err
	}
	return p.run(ctx)
}
