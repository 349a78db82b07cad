package main

import (
	"context"
	"fmt"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
)

func (s service) stockSubscriber() (*kafka.Subscriber, error) {
	config := kafka.DefaultSaramaSubscriberConfig()
	config.Version = sarama.DefaultVersion // Millrace's
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	return kafka.NewSubscriber(kafka.SubscriberConfig{
		Brokers: s.cfg.Kafka.Brokers, ConsumerGroup: s.name + ":" + s.topic,
		Unmarshaler: kafka.DefaultMarshaler{}, OverwriteSaramaConfig: config,
	}, watermill.NewStdLogger(false, false))
}

// runAckOnly does nothing with its events, which shows how fast the library can fetch.
func (s service) runAckOnly(ctx context.Context, count int) error {
	subscriber, err := s.stockSubscriber()
	if err != nil {
		return err
	}
	defer subscriber.Close()
	messages, err := subscriber.Subscribe(ctx, s.topic)
	if err != nil {
		return err
	}
	var began time.Time
	for msg := range messages {
		if began.IsZero() {
			began = time.Now()
		}
		msg.Ack()
		if count--; count == 0 {
			fmt.Println("acknowledged in", time.Since(began)) // The benchmark waits for this line.
		}
	}
	return nil
}
