package main

import (
	"context"
	"errors"
	"os"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

const (
	// The tests' Kafka is set up to start quickly. This variable overrides its command line.
	javaOverrides = "_JAVA_OPTIONS"
	fullSpeed     = "-XX:TieredStopAtLevel=4 -Xms1g -Xmx1g -XX:-UseSerialGC -XX:+UseG1GC -XX:MaxGCPauseMillis=20"

	warmUpSends   = 30_000 // The JIT compiles a method in full after some 15,000 calls.
	warmUpSenders = 4
)

func startApache(ctx context.Context) (*kafkaBroker, error) {
	if _, err := kafkatest.Jars(ctx); err != nil { // so that Maven runs with its own options
		return nil, err
	}
	if err := os.Setenv(javaOverrides, fullSpeed); err != nil {
		return nil, err
	}
	cluster, err := kafkatest.StartCluster(ctx, kafkatest.ClusterOptions{})
	if err != nil {
		return nil, errors.Join(err, os.Unsetenv(javaOverrides))
	}
	k := &kafkaBroker{apache: true, addrs: cluster.Addrs(), about: "Apache Kafka with full JIT and a 1 GB heap, warmed up", stop: cluster.Close}
	return k, os.Unsetenv(javaOverrides)
}

// warmUp sends single records and batches past a consumer, with a client that is no contender's.
func (k *kafkaBroker) warmUp(ctx context.Context, scale float64) (err error) {
	t := &trial{kafka: k, topic: k.newTopicName()}
	defer func() { err = errors.Join(err, t.Close()) }()
	if err := t.createTopic(ctx, t.topic, nil); err != nil {
		return err
	}
	if err := tail(ctx, t, func(record) {}); err != nil {
		return err
	}
	producer, err := sarama.NewSyncProducer(k.addrs, peerKafkaConfig())
	if err != nil {
		return err
	}
	defer producer.Close()
	series := events{count: int(warmUpSends * min(scale, 1)), aggregates: warmUpSenders, bytes: 256}
	return series.share(ctx, 0, warmUpSenders, func(ctx context.Context, number int) error {
		e, batch := series.at(number), make([]*sarama.ProducerMessage, 1)
		if number%100 == 0 {
			batch = make([]*sarama.ProducerMessage, 500)
		}
		for i := range batch {
			batch[i] = &sarama.ProducerMessage{
				Topic: t.topic, Value: sarama.ByteEncoder(e.payload),
				Headers: []sarama.RecordHeader{{Key: []byte(idHeader), Value: []byte(e.id)}},
			}
		}
		return errors.Join(producer.SendMessages(batch), ctx.Err())
	})
}
