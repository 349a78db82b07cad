package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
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

func (s Subscription) eventHash(d Delivery) []byte { return s.hash("event", d.ID) }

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
	args := []any{sub.eventHash(d), []byte(sub.aggregate(d)), sub.Consumer, sub.Topic, d.Label(), hold.Milliseconds()}
	var queued sql.Null[bool]
	switch err := tx.QueryRowContext(ctx, tx.store.queries["enter_inbox"], args...).Scan(&queued); {
	case errors.Is(err, sql.ErrNoRows), err == nil && !queued.Valid:
		return Duplicate, nil
	case err != nil:
		return Duplicate, fmt.Errorf("enter_inbox: %w", err)
	case queued.V:
		return Behind, nil
	}
	return Fresh, nil
}

func (tx *Tx) lockAggregate(ctx context.Context, aggregate Aggregate, hold time.Duration) error {
	_, err := tx.store.exec(ctx, tx, "lock_aggregate", []byte(aggregate), hold.Milliseconds())
	return err
}
