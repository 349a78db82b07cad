package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace"
)

// commit publishes before it locks the account. The account's row then records commit order
// without imposing it on the outbox.
func (l ledger) commit(ctx context.Context, account, entry string) error {
	return l.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		if err := tx.Publish(ctx, millrace.Event{Topic: topic, Key: account, Type: "Entered", Payload: []byte(entry)}); err != nil {
			return err
		}
		return appendEntry(ctx, tx, "accounts", account, entry)
	})
}

func (l ledger) writeUntilStopped(ctx context.Context, accounts []string) error {
	for n := 0; ctx.Err() == nil; n++ {
		if err := l.commit(context.WithoutCancel(ctx), accounts[n%len(accounts)], fmt.Sprintf("%d-%d", os.Getpid(), n)); err != nil {
			return err
		}
		if n == len(accounts) {
			fmt.Println("wrote to every account")
		}
		time.Sleep(5 * time.Millisecond) // SQLite's write lock has no queue, so leave others a gap
	}
	return nil
}

func (l ledger) throughOutbox(ctx context.Context, account, entry string) error {
	if err := l.commit(ctx, account, entry); err != nil {
		return err
	}
	pauseAfterCommit(ctx)
	return l.Run(ctx)
}

// saveThenPublish is the control: what a service does without an outbox.
func (l ledger) saveThenPublish(ctx context.Context, account, entry string) error {
	publisher, err := kafka.NewPublisher(kafka.PublisherConfig{
		Brokers:   l.brokers,
		Marshaler: kafka.NewWithPartitioningMarshaler(func(string, *message.Message) (string, error) { return account, nil }),
	}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	defer publisher.Close()
	err = l.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		return appendEntry(ctx, tx, "accounts", account, entry)
	})
	if err != nil {
		return err
	}
	pauseAfterCommit(ctx)
	if err := publisher.Publish(topic, message.NewMessage(watermill.NewUUID(), []byte(entry))); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// pauseAfterCommit holds the gap between commit and publish open until SIGUSR1.
func pauseAfterCommit(ctx context.Context) {
	resumed, stop := signal.NotifyContext(ctx, syscall.SIGUSR1)
	defer stop()
	fmt.Println("committed")
	<-resumed.Done()
}
