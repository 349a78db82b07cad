package millrace_test

import (
	"context"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"

	"github.com/millrace/millrace"
)

// Publishing and handling a struct is a line each.
func ExampleJSON() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	type LoanOpened struct{ Cents int64 }
	opened := millrace.JSON[LoanOpened]{Topic: "loans", Type: "LoanOpened"}

	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		return opened.Publish(ctx, tx, "loan-1", LoanOpened{Cents: 500})
	}))
	done := make(chan struct{})
	exitOn(service.Handle("ledger", opened.Topic, opened.Handler(func(_ context.Context, _ *millrace.Tx, e millrace.Event, loan LoanOpened) error {
		fmt.Println(e.Key, loan.Cents, e.Headers["content-type"])
		close(done)
		return nil
	})))
	service.runUntil(ctx, done)
	// Output: loan-1 500 application/json
}

// One handler takes all of a topic's types, so that their order holds.
func ExampleByType() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	opened := millrace.JSON[int64]{Topic: "loans", Type: "LoanOpened"}
	closed := millrace.JSON[string]{Topic: "loans", Type: "LoanClosed"}
	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		exitOn(opened.Publish(ctx, tx, "loan-1", 500))
		exitOn(tx.Publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LetterSent"}))
		return closed.Publish(ctx, tx, "loan-1", "repaid")
	}))

	done := make(chan struct{})
	exitOn(service.Handle("ledger", "loans", millrace.ByType(
		opened.Handler(func(_ context.Context, _ *millrace.Tx, _ millrace.Event, cents int64) error {
			fmt.Println("opened with", cents)
			return nil
		}),
		closed.Handler(func(_ context.Context, _ *millrace.Tx, _ millrace.Event, reason string) error {
			fmt.Println("closed as", reason)
			close(done)
			return nil
		}),
		// Without this, an event of any other type would be parked.
		func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
			fmt.Println("ignoring", e.Type)
			return nil
		},
	)))
	service.runUntil(ctx, done)
	// Output:
	// opened with 500
	// ignoring LetterSent
	// closed as repaid
}

// A repeat has no effect, and an event that cannot be handled holds up its own aggregate only.
func ExampleClient_Handle() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	service.publish(ctx,
		millrace.Event{Topic: "loans", Key: "loan-1", Type: "Garbled"},
		millrace.Event{Topic: "loans", Key: "loan-1", Type: "Repaid"},
		millrace.Event{Topic: "loans", Key: "loan-2", Type: "Opened", ID: "same"},
		millrace.Event{Topic: "loans", Key: "loan-2", Type: "Opened", ID: "same"},
		millrace.Event{Topic: "loans", Key: "loan-2", Type: "Closed"})

	done := make(chan struct{})
	exitOn(service.Handle("ledger", "loans", func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		switch e.Type {
		case "Garbled":
			return millrace.Permanent(fmt.Errorf("cannot read %s", e.ID))
		case "Closed":
			defer close(done)
		}
		fmt.Println(e.Key, e.Type)
		return nil
	}, millrace.HandlerAttempts(3), millrace.HandlerTimeout(5*time.Second)))
	service.runUntil(ctx, done)
	fmt.Println(service.Subscriptions())
	// Output:
	// loan-2 Opened
	// loan-2 Closed
	// map[loans:[ledger]]
}

// A correlation id travels from a command to the handlers of its events.
func ExampleWithCorrelationID() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	service.publish(millrace.WithCorrelationID(ctx, "request-7"), millrace.Event{Topic: "loans", Type: "Opened"})
	done := make(chan struct{})
	exitOn(service.Handle("ledger", "loans", func(ctx context.Context, _ *millrace.Tx, _ millrace.Event) error {
		fmt.Println(millrace.CorrelationID(ctx))
		close(done)
		return nil
	}))
	service.runUntil(ctx, done)
	// Output: request-7
}

// A Watermill router gets its messages from the outbox, and each handler a transaction.
func ExampleClient_InboxPlugin() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx)
	defer service.remove()

	subscriber, err := service.Subscriber("ledger")
	exitOn(err)
	router := message.NewDefaultRouter(nil)
	defer router.Close()
	router.AddPlugin(service.InboxPlugin())
	router.AddConsumerHandler("ledger", "loans", subscriber, func(msg *message.Message) error {
		_, inTransaction := millrace.TxFrom(msg.Context())
		fmt.Println(msg.UUID, msg.Metadata["partitionkey"], inTransaction)
		close(done)
		return nil
	})
	go func() { exitOn(router.Run(ctx)) }()

	publisher := service.Publisher(func(_ string, msg *message.Message) (string, error) { return msg.Metadata["loan"], nil })
	exitOn(service.Command(ctx, func(ctx context.Context, _ *millrace.Tx) error {
		msg := message.NewMessageWithContext(ctx, "event-1", []byte(`{}`))
		msg.Metadata["loan"] = "loan-1"
		return publisher.Publish("loans", msg)
	}))
	service.runUntil(ctx, done)
	// Output: event-1 loan-1 true
}

// Code written for a Watermill publisher publishes to the outbox.
func ExampleTx_Publisher() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	exitOn(service.Command(ctx, func(_ context.Context, tx *millrace.Tx) error {
		msg := message.NewMessage(watermill.NewUUID(), []byte(`{}`))
		msg.Metadata = message.Metadata{"partitionkey": "loan-1", "type": "LoanOpened"}
		return tx.Publisher().Publish("loans", msg)
	}))
	service.printOutbox(ctx)
	// Output: LoanOpened loan-1
}

// Any Watermill publisher can stand in for Kafka.
func ExampleWithTransport() {
	ctx := context.Background()
	channel := gochannel.NewGoChannel(gochannel.Config{BlockPublishUntilSubscriberAck: true}, nil)
	defer channel.Close()
	messages, err := channel.Subscribe(ctx, "loans")
	exitOn(err)
	service := openExampleService(ctx, millrace.WithTransport(channel, nil))
	defer service.remove()

	service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"})
	done := make(chan struct{})
	go func() {
		defer close(done)
		msg := <-messages
		fmt.Println(msg.Metadata["ce_type"], msg.Metadata["partitionkey"])
		msg.Ack()
	}()
	service.runUntil(ctx, done)
	// Output: LoanOpened loan-1
}
