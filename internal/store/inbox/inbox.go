package inboxstore

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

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

// Identity is equal for two deliveries of one event.
func (s Subscription) Identity(d Delivery) string { return string(s.eventHash(d)) }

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

// Admission is what the inbox says to a delivery.
type Admission int

// The admissions.
const (
	Duplicate Admission = iota // applied or parked before
	Fresh                      // new, and next in its aggregate
	Behind                     // new, but its aggregate has a parked event
)

// EnterInbox locks the aggregates of batch, and claims its events' inbox rows. A second copy of an
// event is a duplicate. The database ends tx if it then idles for longer than hold.
func EnterInbox(ctx context.Context, tx *store.Tx, sub Subscription, batch []Delivery, hold time.Duration) ([]Admission, error) {
	enter := enterBatch
	if len(batch) == 1 {
		enter = enterOne
	}
	admissions, err := enter(ctx, tx, sub, batch, hold)
	if err != nil {
		return nil, err
	}
	var repeats []string
	for i, d := range batch {
		if admissions[i] == Duplicate {
			repeats = append(repeats, sub.Identity(d))
		}
		if d.Distinction == "" || admissions[i] == Duplicate {
			continue
		}
		applied, _, err := store.First(ctx, tx, queries.Named("applied_by_id_alone"), store.Single[bool],
			sub.eventHash(Delivery{ID: d.ID}), sub.Consumer, sub.Topic, store.TimeArg(d.Written))
		if err != nil {
			return nil, err
		} else if applied {
			admissions[i] = Duplicate
		}
	}
	if len(repeats) > 0 {
		_, err = tx.Exec(ctx, queries.Named("touch_inbox"), hashes(repeats))
	}
	tx.NoteWrite(err)
	return admissions, err
}

// enterOne costs the database less than a batch of one would.
func enterOne(ctx context.Context, tx *store.Tx, sub Subscription, batch []Delivery, hold time.Duration) ([]Admission, error) {
	s, d := tx.Store(), batch[0]
	queued, _, err := store.First(ctx, tx, queries.Named("enter_inbox"), store.Single[sql.Null[bool]],
		sub.eventHash(d), []byte(sub.aggregate(d)), sub.Consumer, sub.Topic, s.Storable(d.Label()), hold.Milliseconds(), KeyHash(d.Key))
	return []Admission{admission(queued.Valid, queued.V)}, err
}

func enterBatch(ctx context.Context, tx *store.Tx, sub Subscription, batch []Delivery, hold time.Duration) ([]Admission, error) {
	var (
		s          = tx.Store()
		events     = make([]byte, 0, len(batch)*sha256.Size)
		keys       = make([]byte, 0, len(batch)*keyHashSize)
		labels     = make([]string, 0, len(batch))
		aggregates = make([]string, len(batch))
		firstCopy  = make(map[string]int, len(batch))
	)
	for i, d := range batch {
		aggregates[i] = string(sub.aggregate(d))
		event := sub.Identity(d)
		if _, seen := firstCopy[event]; !seen {
			firstCopy[event], events, labels = i, append(events, event...), append(labels, s.Storable(d.Label()))
			keys = append(keys, KeyHash(d.Key)...)
		}
	}
	type answer struct{ entered, queues []byte }
	isNew, hasQueue := make([]bool, len(batch)), map[string]bool{}
	err := store.Each(ctx, tx, queries.Named("enter_batch"), func(a *answer) []any { return []any{&a.entered, &a.queues} }, func(a *answer) {
		for event := range slices.Chunk(a.entered, sha256.Size) {
			isNew[firstCopy[string(event)]] = true
		}
		for aggregate := range slices.Chunk(a.queues, sha256.Size) {
			hasQueue[string(aggregate)] = true
		}
	}, hashes(aggregates), events, store.List(labels), sub.Consumer, sub.Topic, hold.Milliseconds(), keys)
	admissions := make([]Admission, len(batch))
	for i := range batch {
		admissions[i] = admission(isNew[i], hasQueue[aggregates[i]])
	}
	return admissions, err
}

func admission(isNew, hasQueue bool) Admission {
	switch {
	case !isNew:
		return Duplicate
	case hasQueue:
		return Behind
	}
	return Fresh
}

// LockKey waits for the handlers that are applying or parking an event of the key, and keeps others from
// starting until tx ends.
func LockKey(ctx context.Context, tx *store.Tx, subscriptions []Subscription, key string) error {
	aggregates := make([]Aggregate, len(subscriptions))
	for i, sub := range subscriptions {
		aggregates[i] = sub.aggregate(Delivery{Key: key})
	}
	slices.SortFunc(aggregates, slices.Compare)
	for _, aggregate := range aggregates {
		if err := lockAggregate(ctx, tx, aggregate, OperatorHold); err != nil {
			return err
		}
	}
	return nil
}

func lockAggregate(ctx context.Context, tx *store.Tx, aggregate Aggregate, hold time.Duration) error {
	_, err := tx.Exec(ctx, queries.Named("lock_aggregate"), []byte(aggregate), hold.Milliseconds(), tx.Store().Qualify("millrace_inbox"))
	return err
}
