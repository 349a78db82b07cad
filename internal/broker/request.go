package broker

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	sizeBytes       = 4
	minRequestBytes = 10        // key, version, correlation id and the length of the client id
	maxRequestBytes = 100 << 20 // Kafka's socket.request.max.bytes
)

var errNotKafka = errors.New("not a Kafka request")

// readRequest reads one request, with its size. It screens what kfake trusts:
// kfake allocates any size that it is told, and panics on a key that it does not know.
func readRequest(r io.Reader) ([]byte, error) {
	var prefix [sizeBytes]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if size < minRequestBytes || size > maxRequestBytes {
		return nil, errNotKafka
	}
	request := make([]byte, sizeBytes+size)
	copy(request, prefix[:])
	if _, err := io.ReadFull(r, request[sizeBytes:]); err != nil {
		return nil, err
	}
	if kmsg.RequestForKey(int16(binary.BigEndian.Uint16(request[sizeBytes:]))) == nil {
		return nil, errNotKafka
	}
	return request, nil
}

// createRequestedTopics stands in for kfake's own auto-creation, which does not write
// the new topic to disk, so that a crash would lose it with all its records.
func (b *Broker) createRequestedTopics(request []byte) {
	for _, topic := range topicsToCreate(request) {
		_ = b.CreateTopic(topic, 0, nil) // The reply tells the client that the topic does not exist.
	}
}

func topicsToCreate(request []byte) []string {
	reader := kbin.Reader{Src: request[sizeBytes:]}
	if kmsg.Key(reader.Int16()) != kmsg.Metadata {
		return nil
	}
	metadata := kmsg.NewPtrMetadataRequest()
	metadata.SetVersion(reader.Int16())
	reader.Int32()          // correlation id
	reader.NullableString() // client id
	if metadata.IsFlexible() {
		kmsg.SkipTags(&reader)
	}
	// Before version 4 a client had no way to decline.
	if metadata.ReadFrom(reader.Src) != nil || (metadata.Version >= 4 && !metadata.AllowAutoTopicCreation) {
		return nil
	}
	var topics []string
	for _, topic := range metadata.Topics {
		if topic.Topic != nil {
			topics = append(topics, *topic.Topic)
		}
	}
	return topics
}
