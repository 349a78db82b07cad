package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

// count returns how many records a topic holds. It takes one small request, and so can be
// called while the clock runs.
func (k *kafkaBroker) count(topic string) (int, error) {
	leader, err := k.client.Leader(topic, 0)
	if err != nil {
		return 0, err
	}
	request := &sarama.OffsetRequest{Version: 1}
	for partition := range int32(partitions) {
		request.AddBlock(topic, partition, sarama.OffsetNewest, 1)
	}
	response, err := leader.GetAvailableOffsets(request)
	if err != nil {
		return 0, err
	}
	total := 0
	for partition, block := range response.Blocks[topic] {
		if !errors.Is(block.Err, sarama.ErrNoError) {
			return 0, fmt.Errorf("end offset of %s, partition %d: %w", topic, partition, block.Err)
		}
		total += int(block.Offset)
	}
	return total, nil
}

// read visits a topic's records one partition after another, and keeps none in memory.
func (k *kafkaBroker) read(ctx context.Context, topic string, visit func(record) error) error {
	consumer, err := sarama.NewConsumerFromClient(k.client)
	if err != nil {
		return err
	}
	defer consumer.Close()
	for partition := range int32(partitions) {
		end, err := k.client.GetOffset(topic, partition, sarama.OffsetNewest)
		if err != nil {
			return err
		}
		reader, err := consumer.ConsumePartition(topic, partition, sarama.OffsetOldest)
		if err != nil {
			return err
		}
		if err := errors.Join(visitFirst(ctx, end, reader.Messages(), visit), reader.Close()); err != nil {
			return fmt.Errorf("%s, partition %d: %w", topic, partition, err)
		}
	}
	return nil
}

func visitFirst(ctx context.Context, count int64, messages <-chan *sarama.ConsumerMessage, visit func(record) error) error {
	for range count {
		select {
		case m, open := <-messages:
			if !open {
				return errors.New("the partition was truncated during the read")
			}
			if err := visit(recordOf(m)); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func recordOf(m *sarama.ConsumerMessage) record {
	r := record{event: event{key: string(m.Key), payload: m.Value}, partition: m.Partition}
	for _, header := range m.Headers {
		if string(header.Key) == idHeader {
			r.id = string(header.Value)
		}
	}
	return r
}
