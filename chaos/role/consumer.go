package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace"
)

const (
	// A handler fails once in as many events as this many postings have.
	postingsPerFailure = 20
	// concurrency is the most that the pool of a chaos run serves beside a second subscription.
	concurrency = 3
	batch       = 50

	receiptTopic = "receipts"
	auditorName  = "audit"
)

var (
	errHiccup = errors.New("the handler fails now and then, on purpose")
	errBroken = errors.New("the account is broken until the harness mends it")
)

// A ledger applies events. Its table has no constraint that would hide a repeat.
type ledger struct {
	mode      string
	traps     *traps
	failOneIn int64
	written   atomic.Int64
}

// apply fails only after it has written, so that a failure has something to roll back.
func (l *ledger) apply(ctx context.Context, tx executor, e millrace.Event, receipt string) error {
	var broken bool
	err := tx.QueryRowContext(ctx, `INSERT INTO effects (event, account, digest, receipt, at, mode) VALUES ($1, $2, $3, $4, $5, $6)
		RETURNING EXISTS (SELECT 1 FROM broken WHERE broken.account = $2)`,
		e.ID, e.Key, digest(e.Payload), receipt, time.Now().UnixMilli(), l.mode).Scan(&broken)
	if err != nil {
		return err
	}
	return l.misbehave(1, broken)
}

// misbehave ends a call that has written that many events.
func (l *ledger) misbehave(events int, broken bool) error {
	l.traps.freezeIfAsked()
	l.traps.dawdleIfAsked()
	switch {
	case broken:
		return errBroken
	case l.written.Add(int64(events))%l.failOneIn < int64(events):
		return errHiccup
	}
	return nil
}

// receiptFor gives a receipt for a posting's first two events on one of its accounts. The id is
// new in each call, so that no inbox can hide a receipt that should have rolled back.
func receiptFor(e millrace.Event) (receipt millrace.Event, due bool) {
	if !strings.HasSuffix(e.ID, "/0") && !strings.HasSuffix(e.ID, "/2") {
		return millrace.Event{}, false
	}
	return millrace.Event{ID: e.ID + "/" + rand.Text()[:8], Topic: receiptTopic, Key: e.Key, Type: "booked", Payload: e.Payload}, true
}

func (l *ledger) handle(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	receipt, due := receiptFor(e)
	if due {
		if err := tx.Publish(ctx, receipt); err != nil {
			return err
		}
	}
	return l.apply(ctx, tx, e, receipt.ID)
}

func audit(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO audits (event, account, digest, at) VALUES ($1, $2, $3, $4)",
		e.ID, e.Key, digest(e.Payload), time.Now().UnixMilli())
	return err
}

func (p *process) failOneIn() int64 { return int64(postingsPerFailure * p.postingSize) }

func (p *process) consume(ctx context.Context) error {
	l := &ledger{mode: p.mode, traps: p.traps, failOneIn: p.failOneIn()}
	if p.mode == "router" {
		return p.consumeUnderRouter(ctx, l)
	} else if err := p.subscribe(l); err != nil {
		return err
	}
	return p.run(ctx)
}

func (p *process) subscribe(l *ledger) error {
	each := func(opts ...millrace.HandlerOption) error {
		return errors.Join(p.client.Handle(consumerName, topic, l.handle, opts...), p.client.Handle(auditorName, receiptTopic, audit, opts...))
	}
	sideBySide, batched := millrace.HandlerConcurrency(concurrency), millrace.HandlerBatch(batch)
	switch p.mode {
	case "default":
		return each()
	case "concurrency":
		return each(sideBySide)
	case "batch":
		return each(batched)
	case "handle-batch":
		return errors.Join(p.client.HandleBatch(consumerName, topic, l.handleBatch, sideBySide, batched),
			p.client.HandleBatch(auditorName, receiptTopic, auditBatch, sideBySide, batched))
	}
	return fmt.Errorf("%q is not a mode", p.mode)
}
