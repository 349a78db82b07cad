package main

import (
	"context"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace"
)

const (
	consumerName = "bench"
	// A fetch returns at the first record, so this bounds only the wait for a reader to close.
	fetchWait = 100 * time.Millisecond
)

// tail reports a record as soon as a plain consumer has it.
func tail(_ context.Context, t *trial, see func(record)) error {
	config := sarama.NewConfig()
	config.Consumer.MaxWaitTime = fetchWait
	consumer, err := sarama.NewConsumer(t.kafka.addrs, config)
	if err != nil {
		return err
	}
	var readers sync.WaitGroup
	t.onClose(func() error {
		readers.Wait()
		return consumer.Close()
	})
	for partition := range int32(partitions) {
		reader, err := consumer.ConsumePartition(t.topic, partition, sarama.OffsetOldest)
		if err != nil {
			return err
		}
		t.onClose(func() error {
			reader.AsyncClose()
			return nil
		})
		readers.Go(func() {
			for m := range reader.Messages() {
				see(recordOf(m))
			}
		})
	}
	return nil
}

// handle reports an event once Client.Handle has committed its effect.
func handle(ctx context.Context, t *trial, batch int, see func(record)) error {
	var opts []millrace.HandlerOption
	if batch > 0 {
		opts = append(opts, millrace.HandlerBatch(batch))
	}
	client, err := openMillrace(ctx, t)
	if err != nil {
		return err
	}
	t.onClose(client.Close)
	millrace.On(client, func(_ context.Context, r record) error {
		see(r)
		return nil
	})
	err = client.Handle(consumerName, t.topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if _, err := tx.ExecContext(ctx, changeAccount, e.Key); err != nil {
			return err
		}
		return millrace.Raise(tx, record{event: event{id: e.ID, key: e.Key, payload: e.Payload}})
	}, opts...)
	if err == nil {
		t.background(ctx, client.Run)
	}
	return err
}
