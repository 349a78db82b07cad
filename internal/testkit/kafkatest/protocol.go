package kafkatest

import (
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	sizeBytes     = 4
	minFrameBytes = 4         // a correlation id
	maxFrameBytes = 100 << 20 // Kafka's socket.request.max.bytes
)

// A conversation is one proxied connection, in which chosen produce requests fail.
type conversation struct {
	refusals, lostAcks *odds

	mu       sync.Mutex
	failures map[int32][]byte // replies to give in place of Kafka's, by correlation id
}

func (c *conversation) NextRequest(client io.Reader) ([]byte, error) {
	frame, err := readFrame(client)
	if err != nil {
		return nil, err
	}
	reader := kbin.Reader{Src: frame[sizeBytes:]}
	if kmsg.Key(reader.Int16()) != kmsg.Produce {
		return frame, nil
	}
	request := kmsg.NewPtrProduceRequest()
	request.SetVersion(reader.Int16())
	id := reader.Int32()
	reader.NullableString() // client id
	if request.IsFlexible() {
		kmsg.SkipTags(&reader)
	}
	if err := request.ReadFrom(reader.Src); err != nil {
		return nil, err
	}
	switch {
	case request.Acks == 0: // It has no reply to fail.
	case c.refusals.draw():
		c.fail(id, request, kerr.NotEnoughReplicas)
		// Replies must come in order, so a harmless request keeps its place in the line.
		return new(kmsg.RequestFormatter).AppendRequest(nil, kmsg.NewPtrApiVersionsRequest(), id), nil
	case c.lostAcks.draw():
		c.fail(id, request, kerr.RequestTimedOut)
	}
	return frame, nil
}

func (c *conversation) NextReply(server io.Reader) ([]byte, error) {
	frame, err := readFrame(server)
	if err != nil {
		return nil, err
	}
	id := int32(binary.BigEndian.Uint32(frame[sizeBytes:]))
	c.mu.Lock()
	defer c.mu.Unlock()
	if failure, chosen := c.failures[id]; chosen {
		delete(c.failures, id)
		return failure, nil
	}
	return frame, nil
}

func (c *conversation) fail(id int32, request *kmsg.ProduceRequest, cause *kerr.Error) {
	response := kmsg.ProduceResponse{Version: request.Version}
	for _, topic := range request.Topics {
		failed := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
		for _, partition := range topic.Partitions {
			result := kmsg.NewProduceResponseTopicPartition()
			result.Partition, result.ErrorCode, result.BaseOffset = partition.Partition, cause.Code, -1
			failed.Partitions = append(failed.Partitions, result)
		}
		response.Topics = append(response.Topics, failed)
	}
	body := kbin.AppendInt32(nil, id)
	if response.IsFlexible() {
		body = append(body, 0) // no tags
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failures[id] = kbin.AppendBytes(nil, response.AppendTo(body))
}

// readFrame reads one request or reply, with its size.
func readFrame(r io.Reader) ([]byte, error) {
	var prefix [sizeBytes]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if size < minFrameBytes || size > maxFrameBytes {
		return nil, fmt.Errorf("a Kafka message cannot have %d bytes", size)
	}
	frame := append(prefix[:], make([]byte, size)...)
	_, err := io.ReadFull(r, frame[sizeBytes:])
	return frame, err
}
