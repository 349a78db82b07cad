package inboxstore

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// Subscription is one consumer's view of one topic.
type Subscription struct{ Consumer, Topic string }

// Delivery is an event as the inbox keeps it. Its strings may hold any bytes.
type Delivery struct {
	ID, Key string
	Headers map[string]string
	Payload []byte
	// Distinction tells apart events that others have given the same ID. It is empty for our own.
	Distinction string
	// Written is the timestamp of a record whose ID is only its place in a log.
	Written time.Time
	// Place is valid for an event from Kafka.
	Place sql.Null[Place]
	// Order is what the record tells of its place in its aggregate.
	Order order.Event
}

// Place is where a record is in its topic.
type Place struct {
	Partition int32
	Offset    int64
	// Time is zero if the record has none that fits a column.
	Time time.Time
}

// Aggregate is the hash that stands for a consumer, a topic and a key.
type Aggregate []byte

func (s Subscription) hash(kind, value string) []byte {
	text := make([]byte, 0, 256) // on the stack
	for _, part := range []string{kind, s.Consumer, s.Topic, value} {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(text)
	return sum[:]
}

func (s Subscription) eventHash(d Delivery) []byte { return s.hash("event"+d.Distinction, d.ID) }

// Identity is equal for two deliveries of one event. It is the key of the event's inbox row, as millrace_inbox_key makes it.
func (s Subscription) Identity(in *store.Store, d Delivery) string {
	return inboxKey(s.eventHash(d), in.Storable(d.Label()))
}

// inboxKey puts the time of a UUIDv7 before its hash, so that new rows lie together however large the inbox is.
func inboxKey(hash []byte, label string) string {
	const uuidLength, timeLength, version = 36, 13, 14
	if len(label) != uuidLength || label[version] != '7' || utf8.RuneCountInString(label) != uuidLength {
		return string(hash)
	}
	return label[:timeLength] + string(hash[timeLength:])
}

func (s Subscription) aggregate(d Delivery) Aggregate {
	if d.Key == "" {
		return s.eventHash(d)
	}
	return s.hash("aggregate", d.Key)
}

const keyHashSize = 8

// KeyHash is all that the inbox keeps of a key. It is the same for every subscription, so one scan finds them all.
func KeyHash(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:keyHashSize]
}

// Label is the id by which operators know d: its own, if that is short and printable.
func (d Delivery) Label() string {
	label := telemetry.Printable(d.ID, 512)
	if label == d.ID {
		return label
	}
	sum := sha256.Sum256([]byte(d.ID))
	return fmt.Sprintf("sha256:%x", sum[:12])
}

// EraseMarks waits for the handlers that are applying or parking an event of the key, and keeps others
// from starting until tx ends. It forgets the key's positions.
func EraseMarks(ctx context.Context, tx *store.Tx, subscriptions []Subscription, key string) error {
	aggregates := make([]Aggregate, len(subscriptions))
	for i, sub := range subscriptions {
		aggregates[i] = sub.aggregate(Delivery{Key: key})
	}
	slices.SortFunc(aggregates, slices.Compare)
	for _, aggregate := range aggregates {
		if err := lockAggregate(ctx, tx, aggregate, OperatorHold); err != nil {
			return err
		} else if _, err := tx.Exec(ctx, queries.Named("delete_marks"), []byte(aggregate)); err != nil {
			return err
		}
	}
	return nil
}

func lockAggregate(ctx context.Context, tx *store.Tx, aggregate Aggregate, hold time.Duration) error {
	_, err := tx.Exec(ctx, queries.Named("lock_aggregate"), []byte(aggregate), hold.Milliseconds())
	return err
}
