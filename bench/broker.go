package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/broker"
)

const partitions = 12

// brokerSpec chooses a broker. The zero value is kfake with no delay.
type brokerSpec struct {
	apache bool
	delay  time.Duration // added to each of kfake's replies
}

// kafkaBroker is a throwaway cluster of one node.
type kafkaBroker struct {
	apache bool
	addrs  []string
	about  string
	client sarama.Client
	admin  sarama.ClusterAdmin
	stop   func() error
	topics int // named so far
}

func startBroker(ctx context.Context, spec brokerSpec) (*kafkaBroker, error) {
	k, err := spec.start(ctx)
	if err != nil {
		return nil, err
	}
	k.about += fmt.Sprintf(", one node, %d partitions unless a row says otherwise", partitions)
	config := sarama.NewConfig()
	config.Consumer.MaxWaitTime = time.Millisecond // Closing a reader waits for the fetch in flight.
	if k.client, err = sarama.NewClient(k.addrs, config); err != nil {
		return nil, errors.Join(err, k.stop())
	}
	if k.admin, err = sarama.NewClusterAdminFromClient(k.client); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func (s brokerSpec) start(ctx context.Context) (*kafkaBroker, error) {
	if s.apache {
		return startApache(ctx)
	}
	fake, err := broker.Start(broker.Options{})
	if err != nil {
		return nil, err
	}
	fake.Delay(s.delay)
	stop := func() error {
		fake.Close()
		return nil
	}
	return &kafkaBroker{addrs: fake.Addrs(), about: fmt.Sprintf("kfake in memory with a delay of %s", s.delay), stop: stop}, nil
}

func (k *kafkaBroker) newTopicName() string {
	k.topics++
	return fmt.Sprintf("events-%03d", k.topics)
}

func (k *kafkaBroker) Close() error { return errors.Join(k.client.Close(), k.stop()) }
