// Newinbox is a router with the release's Client.NewInbox, whose handler fails on the payload "2".
//
//	newinbox DATABASE BROKER
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	cfg, reading := millrace.DefaultConfig(), kafka.DefaultSaramaSubscriberConfig()
	cfg.Service, cfg.Database.URL, reading.Consumer.Offsets.Initial = "lending", os.Args[1], sarama.OffsetOldest
	client := must(millrace.Open(ctx, cfg))
	defer client.Close()
	subscriber := must(kafka.NewSubscriber(kafka.SubscriberConfig{
		Brokers: os.Args[2:], ConsumerGroup: "old", Unmarshaler: kafka.DefaultMarshaler{}, OverwriteSaramaConfig: reading,
	}, nil))
	router := message.NewDefaultRouter(nil)
	router.AddConsumerHandler("ledger", "loans", subscriber, func(msg *message.Message) error {
		if string(msg.Payload) == "2" {
			return millrace.Permanent(errors.New("this is for the next release"))
		}
		tx, _ := millrace.TxFrom(msg.Context())
		_, err := tx.ExecContext(msg.Context(), "INSERT INTO effects SELECT count(*), 'a', $1 FROM effects", string(msg.Payload))
		return err
	}).AddMiddleware(must(client.NewInbox("ledger", "loans")))
	must(0, router.Run(ctx))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
