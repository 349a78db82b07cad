package kafka

import (
	"errors"
	"strings"
	"time"

	"github.com/IBM/sarama"
	wkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
)

type partitionID struct {
	topic  string
	number int32
}

// recordRun is records that must share a batch.
type recordRun struct {
	to      partitionID
	records []sarama.Record
	bytes   int // the most that they add to a request
}

// recordsOf makes the records that watermill-kafka's marshaler would, in far fewer allocations.
func recordsOf(to partitionID, key string, messages []*message.Message) recordRun {
	const topicAndPartition = 16
	run := recordRun{to: to, records: make([]sarama.Record, len(messages)), bytes: len(to.topic) + topicAndPartition}
	var keyBytes []byte
	if key != "" { // an empty key is a key, and a compacted topic would keep only its last record
		keyBytes = []byte(key)
	}
	for i, msg := range messages {
		run.records[i] = sarama.Record{Key: keyBytes, Value: msg.Payload, Headers: recordHeaders(msg)}
		run.bytes += messaging.RecordBytes(key, msg)
	}
	return run
}

func recordHeaders(msg *message.Message) []*sarama.RecordHeader {
	size := len(wkafka.UUIDHeaderKey) + len(msg.UUID)
	for name, value := range msg.Metadata {
		size += len(name) + len(value)
	}
	text := make([]byte, 0, size)
	keep := func(value string) []byte {
		text = append(text, value...)
		return text[len(text)-len(value):]
	}
	headers := append(make([]sarama.RecordHeader, 0, 1+len(msg.Metadata)), sarama.RecordHeader{Key: keep(wkafka.UUIDHeaderKey), Value: keep(msg.UUID)})
	for name, value := range msg.Metadata {
		headers = append(headers, sarama.RecordHeader{Key: keep(name), Value: keep(value)})
	}
	pointers := make([]*sarama.RecordHeader, len(headers))
	for i := range headers {
		pointers[i] = &headers[i]
	}
	return pointers
}

// produceRequest has one batch for each partition, since AddBatch would replace an earlier one.
func produceRequest(runs []*waitingRun, compression string, timeout time.Duration) *sarama.ProduceRequest {
	var codec sarama.CompressionCodec
	_ = codec.UnmarshalText([]byte(strings.ToLower(compression))) // the configuration allows only its names
	// Version 7 is the first with zstd. sarama lowers it for an older broker. The broker gives up on its
	// replicas before we give up on it.
	request := &sarama.ProduceRequest{Version: 7, RequiredAcks: sarama.WaitForAll, Timeout: int32((timeout * 3 / 4).Milliseconds())}
	batches, now := map[partitionID]*sarama.RecordBatch{}, time.Now().Truncate(time.Millisecond)
	for _, run := range runs {
		batch := batches[run.to]
		if batch == nil {
			batch = &sarama.RecordBatch{
				Version: 2, Codec: codec, CompressionLevel: sarama.CompressionLevelDefault,
				FirstTimestamp: now, MaxTimestamp: now, ProducerID: -1, ProducerEpoch: -1,
			}
			batches[run.to] = batch
			request.AddBatch(run.to.topic, run.to.number, batch)
		}
		for _, record := range run.records { // a copy, since sarama keeps the length of a record that it has encoded
			record.OffsetDelta, batch.LastOffsetDelta = int64(len(batch.Records)), int32(len(batch.Records))
			batch.Records = append(batch.Records, &record)
		}
	}
	return request
}

// exchange is Broker.Produce, but lets another request go out while it waits.
func exchange(conn *sarama.Broker, request *sarama.ProduceRequest) (*sarama.ProduceResponse, error) {
	var response *sarama.ProduceResponse
	answered := make(chan error, 1)
	err := conn.AsyncProduce(request, func(answer *sarama.ProduceResponse, err error) {
		response = answer
		answered <- err
	})
	if err != nil {
		return nil, err
	}
	err = <-answered
	return response, err
}

func verdictOn(response *sarama.ProduceResponse, p partitionID) error {
	block := response.GetBlock(p.topic, p.number)
	if block == nil {
		return sarama.ErrIncompleteResponse
	} else if !errors.Is(block.Err, sarama.ErrNoError) {
		return block.Err
	}
	return nil
}
