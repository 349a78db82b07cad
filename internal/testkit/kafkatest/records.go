package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"
)

// A Record is what Kafka holds. A null key or value is nil, and an empty one is not.
type Record struct {
	Partition  int32
	Offset     int64
	Timestamp  time.Time
	Key, Value []byte
	Headers    map[string]string      // the last value of each name
	RawHeaders []*sarama.RecordHeader // in order, with any repeats
}

// ReadRecords returns all that a topic holds now, by partition and then offset. A topic that
// does not exist holds nothing. It is not for topics written in Kafka transactions.
func ReadRecords(ctx context.Context, brokers []string, topic string) ([]Record, error) {
	client, err := sarama.NewClient(brokers, clientConfig())
	if err != nil {
		return nil, fmt.Errorf("read topic %q: %w", topic, err)
	}
	defer client.Close()
	partitions, err := client.Partitions(topic)
	if errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read topic %q: %w", topic, err)
	}
	var records []Record
	for _, partition := range partitions {
		more, err := readPartition(ctx, client, topic, partition)
		if err != nil {
			return nil, fmt.Errorf("read topic %q, partition %d: %w", topic, partition, err)
		}
		records = append(records, more...)
	}
	return records, nil
}

func clientConfig() *sarama.Config {
	config := sarama.NewConfig()
	config.Metadata.AllowAutoTopicCreation = false
	config.Metadata.Retry.Backoff = 20 * time.Millisecond
	config.Consumer.MaxWaitTime = time.Millisecond // Closing waits for the fetch in flight.
	config.Consumer.Retry.Backoff = 20 * time.Millisecond
	return config
}

func readPartition(ctx context.Context, client sarama.Client, topic string, partition int32) ([]Record, error) {
	start, startErr := client.GetOffset(topic, partition, sarama.OffsetOldest)
	end, endErr := client.GetOffset(topic, partition, sarama.OffsetNewest)
	if err := errors.Join(startErr, endErr); err != nil || start == end {
		return nil, err
	}
	consumer, err := sarama.NewConsumerFromClient(client)
	if err != nil {
		return nil, err
	}
	defer consumer.Close()
	reader, err := consumer.ConsumePartition(topic, partition, start)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return readUpTo(ctx, reader.Messages(), end)
}

func readUpTo(ctx context.Context, messages <-chan *sarama.ConsumerMessage, end int64) ([]Record, error) {
	var records []Record
	for {
		select {
		case message, open := <-messages:
			if !open {
				return nil, errors.New("the partition was truncated during the read")
			}
			records = append(records, newRecord(message))
			if message.Offset >= end-1 {
				return records, nil
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func newRecord(m *sarama.ConsumerMessage) Record {
	headers := make(map[string]string, len(m.Headers))
	for _, header := range m.Headers {
		headers[string(header.Key)] = string(header.Value)
	}
	return Record{Partition: m.Partition, Offset: m.Offset, Timestamp: m.Timestamp, Key: m.Key, Value: m.Value, Headers: headers, RawHeaders: m.Headers}
}
