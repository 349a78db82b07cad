package millrace_test

import (
	"context"
	"fmt"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace"
)

// Another producer has its own names for an event's id and type, and sends the first event twice.
func ExampleHandlerHeaders() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx)
	defer service.remove()

	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes = true
	producer, err := sarama.NewSyncProducer(service.kafka.Addrs(), cfg)
	exitOn(err)
	defer producer.Close()
	send := func(id, typ string) {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: "loans", Headers: []sarama.RecordHeader{
			{Key: []byte("id"), Value: []byte(id)}, {Key: []byte("__TypeId__"), Value: []byte(typ)},
		}})
		exitOn(err)
	}
	send("41", "com.acme.LoanOpened")
	send("41", "com.acme.LoanOpened")
	send("42", "com.acme.LoanClosed")

	exitOn(service.Handle("ledger", "loans", func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		fmt.Println(e.ID, e.Type)
		if e.ID == "42" {
			close(done)
		}
		return nil
	}, millrace.HandlerHeaders("id", "__TypeId__")))
	service.runUntil(ctx, done)
	// Output:
	// 41 com.acme.LoanOpened
	// 42 com.acme.LoanClosed
}

func ExampleRecordOf() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx)
	defer service.remove()

	service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"})
	service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanClosed"})

	exitOn(service.Handle("ledger", "loans", func(ctx context.Context, _ *millrace.Tx, e millrace.Event) error {
		if record, ok := millrace.RecordOf(ctx, e); ok {
			fmt.Println(e.Type, "from", record.Source, "at partition", record.Partition, "offset", record.Offset)
		}
		if e.Type == "LoanClosed" {
			close(done)
		}
		return nil
	}))
	service.runUntil(ctx, done)
	// Output:
	// LoanOpened from lending at partition 0 offset 0
	// LoanClosed from lending at partition 0 offset 1
}

// A new consumer, in a group whose id the cluster prescribes, passes over the topic's history.
func ExampleHandlerStartAtNewest() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes = true
	producer, err := sarama.NewSyncProducer(service.kafka.Addrs(), cfg)
	exitOn(err)
	defer producer.Close()
	send := func(text string) error {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: "loans", Value: sarama.StringEncoder(text)})
		return err
	}
	exitOn(send("last year's rate"))
	exitOn(service.Schedule("rates", "@every 100ms", func(context.Context) error { return send("today's rate") }))

	handled, done := context.WithCancel(ctx)
	exitOn(service.Handle("ticker", "loans", func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		if handled.Err() == nil { // this example ends with the first
			fmt.Println(string(e.Payload))
		}
		done()
		return nil
	}, millrace.HandlerStartAtNewest(), millrace.HandlerGroup("lending.ticker")))
	service.runUntil(ctx, handled.Done())
	// Output: today's rate
}
