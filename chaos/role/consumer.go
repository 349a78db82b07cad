package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace"
)

const failOneIn = 200

var errHiccup = errors.New("the handler fails now and then, on purpose")

// A ledger applies events. Its table has no constraint that would hide a repeat.
type ledger struct {
	traps *traps
	calls atomic.Int64
}

func (l *ledger) apply(ctx context.Context, tx executor, e millrace.Event) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO effects (event, account, digest, at) VALUES ($1, $2, $3, $4)",
		e.ID, e.Key, digest(e.Payload), time.Now().UnixMilli())
	if err != nil {
		return err
	}
	l.traps.freezeIfAsked()
	l.traps.dawdleIfAsked()
	if l.calls.Add(1)%failOneIn == 0 {
		return errHiccup
	}
	return nil
}

func (p *process) consume(ctx context.Context) error {
	l := &ledger{traps: p.traps}
	err := p.client.Handle(consumerName, topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		return l.apply(ctx, tx, e)
	})
	if err != nil {
		return err
	}
	return p.run(ctx)
}
