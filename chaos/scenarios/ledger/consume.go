package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/millrace/millrace"
)

type handler = func(context.Context, *millrace.Tx, millrace.Event) error

func (l ledger) consume(ctx context.Context, handle handler) error {
	if err := l.Handle("mirror", topic, handle); err != nil {
		return err
	}
	return l.Run(ctx)
}

// mirror is not idempotent, on purpose.
func mirror(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	return appendEntry(ctx, tx, "mirrors", e.Key, string(e.Payload))
}

// failThenPanicThen spoils the first two calls, after they have written and published.
func failThenPanicThen(handle handler) handler {
	var calls atomic.Int64
	return func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		receipt := millrace.Event{Topic: "receipts", Key: e.Key, Type: "Mirrored", Payload: e.Payload}
		if err := errors.Join(handle(ctx, tx, e), tx.Publish(ctx, receipt)); err != nil {
			return err
		}
		switch calls.Add(1) {
		case 1:
			fmt.Println("failing")
			return errors.New("declined")
		case 2:
			fmt.Println("panicking")
			panic("declined")
		}
		return nil
	}
}
