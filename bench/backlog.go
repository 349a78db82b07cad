package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/order"
)

// outboxID is as long as that of a real outbox.
const outboxID = "5f0c1a9e7b3d4c62a8e1f04b9d27c635"

// A backlog is a topic's events, as a plain producer sends them where no forwarder is measured.
type backlog struct {
	events      events
	partitions  int32 // if not the usual number
	compression sarama.CompressionCodec
}

func (b backlog) String() string {
	text := b.events.String()
	if b.partitions > 0 {
		text += fmt.Sprintf(", partitions: %d", b.partitions)
	}
	if b.compression != sarama.CompressionNone {
		text += ", " + b.compression.String()
	}
	return text
}

// prepare makes an empty topic and an empty table of effects.
func (b backlog) prepare(ctx context.Context, t *trial) (effects, error) {
	if err := t.createTopicOf(ctx, t.topic, cmp.Or(b.partitions, partitions), nil); err != nil {
		return effects{}, err
	}
	return t.createEffects(ctx)
}

// produce sends the events from first up to end, with the headers that Millrace's forwarder gives them.
func (b backlog) produce(ctx context.Context, t *trial, first, end int) error {
	return b.produceTo(ctx, t, []string{t.topic}, first, end)
}

// produceTo deals the aggregates out to topics.
func (b backlog) produceTo(ctx context.Context, t *trial, topics []string, first, end int) error {
	config := peerKafkaConfig()
	config.Producer.Compression = b.compression
	config.Net.MaxOpenRequests = 1 // for order
	producer, err := sarama.NewSyncProducer(t.kafka.addrs, config)
	if err != nil {
		return err
	}
	defer producer.Close()
	for size := b.events.batchSize(); first < end && ctx.Err() == nil; first += size {
		records := make([]*sarama.ProducerMessage, min(size, end-first))
		for i := range records {
			records[i] = b.record(topics[(first+i)%b.events.aggregates%len(topics)], first+i)
		}
		if err := producer.SendMessages(records); err != nil {
			return fmt.Errorf("fill the topic: %w", err)
		}
	}
	return ctx.Err()
}

func (b backlog) record(topic string, number int) *sarama.ProducerMessage {
	e := b.events.at(number)
	sent := messaging.Event(e.forMillrace(topic))
	sent.Position = int64(1 + number/b.events.aggregates)
	stamp := order.Stamp{
		Aggregate: order.Aggregate{Outbox: outboxID, Lane: int64(1 + number%b.events.aggregates)},
		Position:  sent.Position, Previous: sent.Position - 1, Time: time.Now().UnixMicro(),
	}
	headers := []sarama.RecordHeader{
		{Key: []byte(idHeader), Value: []byte(e.id)}, {Key: []byte(order.Header), Value: []byte(stamp.Encode(topic, e.key, e.id))},
	}
	for name, value := range messaging.WireHeaders(sent, "bench", time.Now()) {
		headers = append(headers, sarama.RecordHeader{Key: []byte(name), Value: []byte(value)})
	}
	return &sarama.ProducerMessage{Topic: topic, Key: sarama.StringEncoder(e.key), Value: sarama.ByteEncoder(e.payload), Headers: headers}
}
