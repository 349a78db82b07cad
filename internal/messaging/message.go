package messaging

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"time"

	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/order"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// yearTenThousand is the first Unix time that does not fit a column.
const yearTenThousand = 253402300800

// DeliveryOf reads a message from any subscriber, which anybody may have sent.
func DeliveryOf(msg *message.Message) inboxstore.Delivery {
	d := inboxstore.Delivery{Key: msg.Metadata[metadataKey], Headers: msg.Metadata, Payload: msg.Payload, Place: placeOf(msg.Context())}
	if key, fromKafka := kafka.MessageKeyFromCtx(msg.Context()); fromKafka {
		d.Key = cmp.Or(string(key), keyOfStranger(msg.Metadata))
	} else if d.Key != "" {
		d.Headers = maps.Clone(d.Headers)
		delete(d.Headers, metadataKey)
	}
	identify(&d, msg)
	return d
}

// keyOfStranger is the key of a record from a Watermill publisher that does not partition.
func keyOfStranger(headers map[string]string) string {
	if headers[headerSpecVersion] != "" {
		return ""
	}
	return headers[metadataKey]
}

// identify says what makes a record the same event as another. Where a header could have been
// copied, or an offset given out twice, everything that the record offers must be equal.
func identify(d *inboxstore.Delivery, msg *message.Message) {
	switch d.ID = cmp.Or(msg.UUID, cloudEventIdentity(msg.Metadata)); {
	case msg.UUID != "" && msg.Metadata[headerID] != "" && msg.Metadata[headerID] != msg.UUID:
		d.Distinction = "/" + url.QueryEscape(msg.Metadata[headerSource]) + "#" + msg.Metadata[headerID]
	case d.ID != "":
	case d.Place.Valid:
		written, _ := kafka.MessageTimestampFromCtx(msg.Context())
		d.ID = fmt.Sprintf("partition:%d/offset:%d", d.Place.V.Partition, d.Place.V.Offset)
		d.Distinction = fmt.Sprintf("@%d/%x/%s", written.UnixMilli(), sha256.Sum256(d.Payload), d.Key)
		d.Written = d.Place.V.Time
	default: // with nothing to know a repeat by, the safe guess is that it is new
		d.ID = uuid.NewString()
	}
}

func cloudEventIdentity(headers map[string]string) string {
	if headers[headerSource] == "" || headers[headerID] == "" {
		return ""
	}
	return url.QueryEscape(headers[headerSource]) + "#" + headers[headerID]
}

// eventID is the id that a handler sees, which leaves out the source.
func eventID(d inboxstore.Delivery) string {
	if id := d.Headers[headerID]; len(d.ID) > len(id) && d.ID == cloudEventIdentity(d.Headers) {
		return id
	}
	return d.ID
}

// TypeOf returns the type of the event that has these headers.
func TypeOf(headers map[string]string) string {
	return cmp.Or(headers[headerType], headers[metadataType], headers[metadataName])
}

// DeliveredEvent is d as a handler gets it. It shares nothing with d, which may be tried again.
func DeliveredEvent(topic string, d inboxstore.Delivery) Event {
	e := Event{
		ID: eventID(d), Topic: topic, Key: d.Key, Payload: bytes.Clone(d.Payload), Headers: ownHeaders(d.Headers),
		Type: TypeOf(d.Headers),
	}
	if position, err := strconv.ParseInt(d.Headers[headerPosition], 10, 64); err == nil {
		e.Position = position
	}
	delete(e.Headers, HeaderTraceParent)
	delete(e.Headers, headerTraceState)
	return e
}

// PublishedAt is the time that d's event states, or else that of its record, or else zero.
func PublishedAt(d inboxstore.Delivery) time.Time {
	return statedOr(d.Headers[headerTime], d.Place.V.Time)
}

func statedOr(stated string, recorded time.Time) time.Time {
	if at, err := time.Parse(time.RFC3339Nano, stated); err == nil {
		return at
	}
	return recorded
}

// DeliveredMessage is d as Watermill code gets it. It is never the subscriber's own message,
// which that code could then ack before the commit.
func DeliveredMessage(ctx context.Context, d inboxstore.Delivery) *message.Message {
	msg := message.NewMessageWithContext(ctx, eventID(d), bytes.Clone(d.Payload))
	msg.Metadata = make(message.Metadata, len(d.Headers)+2)
	maps.Copy(msg.Metadata, d.Headers)
	msg.Metadata[metadataKey], msg.Metadata[metadataType] = d.Key, TypeOf(d.Headers)
	return msg
}

// Amended is d with the payload and the headers that middleware has left in its message.
func Amended(d inboxstore.Delivery, msg *message.Message) inboxstore.Delivery {
	headers := make(map[string]string, len(msg.Metadata))
	maps.Copy(headers, msg.Metadata)
	for _, name := range []string{metadataKey, metadataType} {
		if own, had := d.Headers[name]; had {
			headers[name] = own
		} else {
			delete(headers, name)
		}
	}
	d.Payload, d.Headers = msg.Payload, headers
	return d
}

// placeOf reads the context of a message, which has a place if it is from Kafka.
func placeOf(ctx context.Context) (place sql.Null[inboxstore.Place]) {
	place.V.Offset, place.Valid = kafka.MessagePartitionOffsetFromCtx(ctx)
	place.V.Partition, _ = kafka.MessagePartitionFromCtx(ctx)
	if written, _ := kafka.MessageTimestampFromCtx(ctx); written.Unix() > 0 && written.Unix() < yearTenThousand {
		place.V.Time = written.UTC()
	}
	return place
}

// OrderOf reads what a delivery tells of its place in its aggregate.
func OrderOf(topic string, d inboxstore.Delivery) order.Event {
	if stamp, valid := order.Parse(d.Headers[order.Header], topic, d.Key, d.ID); valid && d.Distinction == "" {
		if d.Key == "" {
			return order.Event{Stamp: stamp}
		}
		return order.Event{Kind: order.Stamped, Stamp: stamp}
	} else if position, err := strconv.ParseInt(d.Headers[headerPosition], 10, 64); err == nil && d.Key != "" {
		return order.Event{Kind: order.Numbered, Stamp: order.Stamp{Position: position}}
	}
	return order.Event{}
}
