package millrace_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"

	"github.com/millrace/millrace"
)

// One statement writes all the events that were waiting, however many they are.
func ExampleClient_HandleBatch() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx)
	defer service.remove()

	for n := range 100 {
		service.publish(ctx, millrace.Event{Topic: "loans", Key: fmt.Sprint("loan-", n), Type: "LoanOpened"})
	}
	type booked int
	total := 0
	millrace.On(service.Client, func(_ context.Context, n booked) error { // after each commit
		if total += int(n); total == 100 {
			close(done)
		}
		return nil
	})
	exitOn(service.HandleBatch("ledger", "loans", func(ctx context.Context, tx *millrace.Tx, events []millrace.Event) error {
		ids := make([]string, len(events))
		for i, e := range events {
			ids[i] = e.Key
		}
		list, err := json.Marshal(ids)
		if err != nil {
			return err
		}
		// On PostgreSQL, pass an array to unnest.
		if _, err := tx.ExecContext(ctx, `INSERT INTO loans (id) SELECT value FROM json_each($1)`, string(list)); err != nil {
			return err
		}
		return millrace.Raise(tx, booked(len(events)))
	}))
	service.runUntil(ctx, done)
	fmt.Println(service.countLoans(ctx), "loans")
	// Output: 100 loans
}

// The topic has one partition. By default, loan-2 would wait there until loan-1 had used up its attempts.
func ExampleHandlerConcurrency() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx, millrace.WithLogger(slog.New(slog.DiscardHandler)))
	defer service.remove()

	service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"})
	service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanClosed"})
	service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-2", Type: "LoanOpened"})

	overtaken := make(chan struct{})
	exitOn(service.Handle("ledger", "loans", func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		if e.Key == "loan-2" {
			defer close(overtaken)
		} else {
			select {
			case <-overtaken:
			default:
				return errors.New("loan-1 fails until loan-2 has passed it")
			}
		}
		fmt.Println(e.Key, e.Type)
		if e.Type == "LoanClosed" {
			close(done)
		}
		return nil
	}, millrace.HandlerConcurrency(8), millrace.HandlerAttempts(1000)))
	service.runUntil(ctx, done)
	// Output:
	// loan-2 LoanOpened
	// loan-1 LoanOpened
	// loan-1 LoanClosed
}

// Middleware goes around the transaction, so what follows the inner call follows the commit.
func ExampleHandlerMiddleware() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx)
	defer service.remove()

	report := func(next message.HandlerFunc) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			defer close(done)
			fmt.Println("loans before:", service.countLoans(ctx))
			produced, err := next(msg)
			fmt.Println("loans after:", service.countLoans(ctx))
			return produced, err
		}
	}
	service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"})
	exitOn(service.Handle("ledger", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO loans (id) VALUES ($1)`, e.Key)
		return err
	}, millrace.HandlerMiddleware(middleware.NewThrottle(100, time.Second).Middleware, report)))
	service.runUntil(ctx, done)
	// Output:
	// loans before: 0
	// loans after: 1
}

// The handler still gets one event at a time, but those that are waiting share a commit.
func ExampleHandlerBatch() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx)
	defer service.remove()

	for _, typ := range []string{"LoanOpened", "LoanRepaid", "LoanClosed"} {
		service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: typ})
	}
	exitOn(service.Handle("ledger", "loans", func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		fmt.Println(e.Position, e.Type)
		if e.Type == "LoanClosed" {
			close(done)
		}
		return nil
	}, millrace.HandlerBatch(100)))
	service.runUntil(ctx, done)
	// Output:
	// 1 LoanOpened
	// 2 LoanRepaid
	// 3 LoanClosed
}

// The events come from a subscriber of your own, and the inbox drops a repeat.
func ExampleHandlerSource() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx)
	defer service.remove()

	channel := gochannel.NewGoChannel(gochannel.Config{Persistent: true}, nil)
	defer channel.Close()
	exitOn(channel.Publish("payments", message.NewMessage("event-1", nil), message.NewMessage("event-1", nil)))
	exitOn(service.Handle("ledger", "payments", func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		fmt.Println("handling", e.ID)
		close(done)
		return nil
	}, millrace.HandlerSource(channel)))
	service.runUntil(ctx, done)
	// Output: handling event-1
}
