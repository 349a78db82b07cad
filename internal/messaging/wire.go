package messaging

import (
	"fmt"
	"hash/crc32"
	"maps"
	"strconv"
	"time"

	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/telemetry"
)

// The headers that Millrace sets on a record.
const (
	headerSpecVersion = "ce_specversion"
	headerID          = "ce_id"
	headerType        = "ce_type"
	headerSource      = "ce_source"
	headerTime        = "ce_time"
	headerPosition    = "ce_millraceposition"
	// HeaderTraceParent is W3C Trace Context's.
	HeaderTraceParent = "traceparent"
	headerTraceState  = "tracestate"
	// headerBaggageMark tells baggage that came from the publisher's context from an event's own
	// header of that name. It is a checksum, so that it does not cover baggage that was since replaced.
	headerBaggageMark = "millrace_baggage"
)

// The metadata that carries Key and Type in a Watermill message.
const (
	metadataKey  = "partitionkey"
	metadataType = "type"
	// metadataName is where Watermill's CQRS marshalers put an event's type.
	metadataName = "name"
)

const specVersion = "1.0"

func setOnSending(header string) bool {
	switch header {
	case kafka.UUIDHeaderKey, headerSpecVersion, headerID, headerType, headerSource, headerTime, headerPosition, order.Header:
		return true
	}
	return false
}

// ownHeaders returns a copy of headers without those that publishing and sending set.
func ownHeaders(headers map[string]string) map[string]string {
	own := make(map[string]string, len(headers))
	for name, value := range headers {
		if !setOnSending(name) {
			own[name] = value
		}
	}
	if mark, marked := own[headerBaggageMark]; marked {
		delete(own, headerBaggageMark)
		if mark == baggageMark(own) {
			delete(own, telemetry.BaggageHeader)
		}
	}
	return own
}

func baggageMark(headers map[string]string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(headers[telemetry.BaggageHeader])))
}

// WireHeaders returns the headers of e's record, but for the id that watermill-kafka adds and the forwarder's stamp.
func WireHeaders(e Event, source string, created time.Time) map[string]string {
	headers := make(map[string]string, len(e.Headers)+7)
	maps.Copy(headers, e.Headers)
	delete(headers, kafka.UUIDHeaderKey)
	delete(headers, headerPosition)
	delete(headers, order.Header)
	headers[headerSpecVersion] = specVersion
	headers[headerID] = e.ID
	headers[headerType] = e.Type
	headers[headerSource] = source
	headers[headerTime] = created.UTC().Format(time.RFC3339Nano)
	if e.Key != "" {
		headers[headerPosition] = strconv.FormatInt(e.Position, 10)
	}
	return headers
}

// Kafka's framing at its largest: of a batch, of a record in it, and of a header.
const (
	BatchOverhead  = 61
	recordOverhead = 36
	headerOverhead = 10
)

// RecordBytes is the most that a batch of one record could take, if msg has the headers that it is sent with.
func RecordBytes(key string, msg *message.Message) int {
	size := BatchOverhead + recordOverhead + len(msg.Payload) + len(key) + headerBytes(kafka.UUIDHeaderKey, msg.UUID)
	for name, value := range msg.Metadata {
		size += headerBytes(name, value)
	}
	return size
}

// StampBytes is the most that the stamp adds to a record.
const StampBytes = headerOverhead + len(order.Header) + order.LongestHeader

// CheckSize returns the most that RecordBytes could give for e with a stamp of that size, without making its
// headers, and fails if that is over limit. e's payload may be left out.
func CheckSize(e Event, payloadBytes, stampBytes int, source string, limit int) (size int, err error) {
	const longestTime = "2006-01-02T15:04:05.000001Z"
	size = BatchOverhead + recordOverhead + payloadBytes + stampBytes + len(e.Key) + headerBytes(kafka.UUIDHeaderKey, e.ID) +
		headerBytes(headerSpecVersion, specVersion) + headerBytes(headerID, e.ID) + headerBytes(headerType, e.Type) +
		headerBytes(headerSource, source) + headerBytes(headerTime, longestTime)
	if e.Key != "" {
		size += headerBytes(headerPosition, strconv.FormatInt(e.Position, 10))
	}
	for name, value := range e.Headers {
		if !setOnSending(name) {
			size += headerBytes(name, value)
		}
	}
	if size > limit {
		return size, fmt.Errorf("the event is too large: Payload (%d bytes), Key and Headers make a record of %d bytes, "+
			"over kafka.max_message_bytes (%d)", payloadBytes, size, limit)
	}
	return size, nil
}

func headerBytes(name, value string) int { return headerOverhead + len(name) + len(value) }
