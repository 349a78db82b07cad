package compat_test

import (
	"strconv"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

const (
	topicName  = "entries"
	group      = "mirror:" + topicName
	partitions = 4

	watermillID = "_watermill_message_uuid"
)

// topic is the service's topic, as other programs and operators reach it.
type topic struct {
	t         *testing.T
	brokers   []string
	client    sarama.Client
	producer  sarama.SyncProducer
	strangers map[string]int // how many records each key has had
}

func newTopic(t *testing.T) *topic {
	t.Helper()
	brokers := kafkatest.Fake(t, broker.Options{}).Addrs()
	require.NoError(t, kafkatest.CreateTopic(t.Context(), brokers, topicName, partitions, nil))
	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes = true
	cfg.Producer.Partitioner = sarama.NewManualPartitioner
	client, err := sarama.NewClient(brokers, cfg)
	require.NoError(t, err)
	producer, err := sarama.NewSyncProducerFromClient(client)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = producer.Close(), client.Close() })
	return &topic{t: t, brokers: brokers, client: client, producer: producer, strangers: map[string]int{}}
}

func record(partition int32, key, value string, headers map[string]string) *sarama.ProducerMessage {
	message := &sarama.ProducerMessage{Topic: topicName, Partition: partition, Key: sarama.StringEncoder(key), Value: sarama.StringEncoder(value)}
	for name, value := range headers {
		message.Headers = append(message.Headers, sarama.RecordHeader{Key: []byte(name), Value: []byte(value)})
	}
	return message
}

// sendAsStrangers sends records that Millrace did not write: a few for each way in which one can be
// identified, under keys that start with prefix. It returns how many it sent.
func (k *topic) sendAsStrangers(prefix string) int {
	k.t.Helper()
	var records []*sarama.ProducerMessage
	for range 3 {
		add := func(partition int32, kind string, headers func(id string) map[string]string) {
			key := prefix + "/" + kind
			k.strangers[key]++
			number := strconv.Itoa(k.strangers[key])
			records = append(records, record(partition, key, number, headers(key+"/"+number)))
		}
		add(0, "no-id", func(string) map[string]string { return nil })
		add(1, "cloud-event", func(id string) map[string]string { return map[string]string{"ce_source": "shop", "ce_id": id} })
		add(2, "watermill", func(id string) map[string]string { return map[string]string{watermillID: id} })
		add(3, "two-ids", func(id string) map[string]string {
			return map[string]string{"ce_source": "shop", "ce_id": id, watermillID: "other-" + id}
		})
	}
	require.NoError(k.t, k.producer.SendMessages(records))
	return len(records)
}

// sendAgain appends a copy of every record that has an id. A copy of any other would be a new event.
func (k *topic) sendAgain() {
	k.t.Helper()
	var copies []*sarama.ProducerMessage
	for _, r := range kafkatest.Records(k.t, k.brokers, topicName) {
		if r.Headers[watermillID] != "" || r.Headers["ce_id"] != "" {
			copies = append(copies, record(r.Partition, string(r.Key), string(r.Value), r.Headers))
		}
	}
	require.NotEmpty(k.t, copies)
	require.NoError(k.t, k.producer.SendMessages(copies))
}

// rewind has the group, which must be empty, read every record again.
func (k *topic) rewind() {
	k.t.Helper()
	request := &sarama.OffsetCommitRequest{Version: 2, ConsumerGroup: group, ConsumerGroupGeneration: -1, RetentionTime: -1}
	for partition := range int32(partitions) {
		request.AddBlock(topicName, partition, 0, 0, "")
	}
	coordinator, err := k.client.Coordinator(group)
	require.NoError(k.t, err)
	response, err := coordinator.CommitOffset(request)
	require.NoError(k.t, err)
	for _, code := range response.Errors[topicName] {
		require.Equal(k.t, sarama.ErrNoError, code)
	}
	require.Len(k.t, kafkatest.Records(k.t, k.brokers, topicName), k.lag())
}

// lag is how many records lie beyond the group's committed offsets.
func (k *topic) lag() (records int) {
	k.t.Helper()
	request := &sarama.OffsetFetchRequest{Version: 1, ConsumerGroup: group}
	for partition := range int32(partitions) {
		request.AddPartition(topicName, partition)
	}
	coordinator, err := k.client.Coordinator(group)
	require.NoError(k.t, err)
	response, err := coordinator.FetchOffset(request)
	require.NoError(k.t, err)
	for partition := range int32(partitions) {
		end, err := k.client.GetOffset(topicName, partition, sarama.OffsetNewest)
		require.NoError(k.t, err)
		records += int(end)
		if committed := response.GetBlock(topicName, partition); committed != nil { // a new group has none
			records -= int(max(committed.Offset, 0))
		}
	}
	return records
}
