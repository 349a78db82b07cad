package kafka

import (
	"errors"
	"slices"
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

// recordRun is messages whose records must share a batch.
type recordRun struct {
	to       partitionID
	key      []byte
	messages []*message.Message
	bytes    int // the most that they add to a request
}

func runOf(to partitionID, key string, messages []*message.Message) recordRun {
	const topicAndPartition = 16
	run := recordRun{to: to, messages: messages, bytes: len(to.topic) + topicAndPartition}
	if key != "" { // an empty key is a key, and a compacted topic would keep only its last record
		run.key = []byte(key)
	}
	for _, msg := range messages {
		run.bytes += messaging.RecordBytes(key, msg)
	}
	return run
}

// recordSpace holds the records of one request, and then those of another.
type recordSpace struct {
	records  []sarama.Record
	headers  []sarama.RecordHeader
	pointers []*sarama.RecordHeader
	text     []byte
}

// clearFor empties the space, and makes room for the records of runs.
func (s *recordSpace) clearFor(runs []*waitingRun) {
	var records, headers, text int
	for _, run := range runs {
		records, text = records+len(run.messages), text+run.bytes
		for _, msg := range run.messages {
			headers, text = headers+1+len(msg.Metadata), text-len(msg.Payload)
		}
	}
	s.records, s.text = slices.Grow(s.records[:0], records), slices.Grow(s.text[:0], text)
	s.headers, s.pointers = slices.Grow(s.headers[:0], headers), slices.Grow(s.pointers[:0], headers)
}

// record makes the record that watermill-kafka's marshaler would.
func (s *recordSpace) record(key []byte, msg *message.Message, offset int) *sarama.Record {
	first := len(s.pointers)
	s.addHeader(wkafka.UUIDHeaderKey, msg.UUID)
	for name, value := range msg.Metadata {
		s.addHeader(name, value)
	}
	s.records = append(s.records, sarama.Record{Key: key, Value: msg.Payload, Headers: s.pointers[first:], OffsetDelta: int64(offset)})
	return &s.records[len(s.records)-1]
}

func (s *recordSpace) addHeader(name, value string) {
	s.text = append(append(s.text, name...), value...)
	both := s.text[len(s.text)-len(name)-len(value):]
	s.headers = append(s.headers, sarama.RecordHeader{Key: both[:len(name)], Value: both[len(name):]})
	s.pointers = append(s.pointers, &s.headers[len(s.headers)-1])
}

// produceRequest has one batch for each partition, since AddBatch would replace an earlier one.
func produceRequest(space *recordSpace, runs []*waitingRun, compression string, timeout time.Duration) *sarama.ProduceRequest {
	var codec sarama.CompressionCodec
	_ = codec.UnmarshalText([]byte(strings.ToLower(compression))) // the configuration allows only its names
	// Version 7 is the first with zstd. sarama lowers it for an older broker. The broker gives up on its
	// replicas before we give up on it.
	request := &sarama.ProduceRequest{Version: 7, RequiredAcks: sarama.WaitForAll, Timeout: int32((timeout * 3 / 4).Milliseconds())}
	batches, now := map[partitionID]*sarama.RecordBatch{}, time.Now().Truncate(time.Millisecond)
	space.clearFor(runs)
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
		for _, msg := range run.messages {
			batch.LastOffsetDelta = int32(len(batch.Records))
			batch.Records = append(batch.Records, space.record(run.key, msg, len(batch.Records)))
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
