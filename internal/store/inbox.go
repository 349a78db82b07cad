package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"time"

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
}

// Aggregate is the hash that stands for a consumer, a topic and a key.
type Aggregate []byte

func (s Subscription) hash(kind, value string) []byte {
	var text []byte
	for _, part := range []string{kind, s.Consumer, s.Topic, value} {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(text)
	return sum[:]
}

func (s Subscription) eventHash(d Delivery) []byte { return s.hash("event"+d.Distinction, d.ID) }

// Identity is equal for two deliveries of one event.
func (s Subscription) Identity(d Delivery) string { return string(s.eventHash(d)) }

func (s Subscription) aggregate(d Delivery) Aggregate {
	if d.Key == "" {
		return s.eventHash(d)
	}
	return s.hash("aggregate", d.Key)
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

// Admission is what the inbox says to a delivery.
type Admission int

// The admissions.
const (
	Duplicate Admission = iota // applied or parked before
	Fresh                      // new, and next in its aggregate
	Behind                     // new, but its aggregate has a parked event
)

// EnterInbox locks d's aggregate and claims d's inbox row. The database ends tx if it then
// idles for longer than hold.
func (tx *Tx) EnterInbox(ctx context.Context, sub Subscription, d Delivery, hold time.Duration) (Admission, error) {
	s, event, label := tx.store, sub.eventHash(d), tx.store.storable(d.Label())
	queued, _, err := first(ctx, s, tx, "enter_inbox", single[sql.Null[bool]],
		event, []byte(sub.aggregate(d)), sub.Consumer, sub.Topic, label, hold.Milliseconds())
	if err == nil && !queued.Valid {
		_, err = s.exec(ctx, tx, "touch_inbox", event)
	}
	var appliedByOldBuild bool
	if err == nil && d.Distinction != "" {
		appliedByOldBuild, _, err = first(ctx, s, tx, "enter_alias", single[bool],
			sub.eventHash(Delivery{ID: d.ID}), sub.Consumer, sub.Topic, label, timeArg(d.Written))
	}
	switch tx.wrote.Store(err == nil); {
	case err != nil, !queued.Valid, appliedByOldBuild:
		return Duplicate, err
	case queued.V:
		return Behind, nil
	}
	return Fresh, nil
}

func (tx *Tx) lockAggregate(ctx context.Context, aggregate Aggregate, hold time.Duration) error {
	_, err := tx.store.exec(ctx, tx, "lock_aggregate", []byte(aggregate), hold.Milliseconds(), tx.store.home.Load().qualify("millrace_inbox"))
	return err
}
