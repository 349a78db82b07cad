package inboxstore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/store"
)

// arrival is a delivery on its way into the inbox.
type arrival struct {
	Delivery
	hash     []byte
	label    string
	identity string
	of       *aggregateState
}

// aggregateState is an aggregate that a transaction has locked.
type aggregateState struct {
	hash    Aggregate
	key     string
	keyHash []byte
	// stored is what its row says, and marks what it should say.
	stored string
	marks  order.Marks
	// hasQueue says that a new event must queue, and waited that its row is marked as waiting.
	hasQueue, waited bool
}

// arrivalsOf also returns the batch's aggregates, in the order of their locks. Each has, as stored, the
// marks that it will have if all is in order. Writing those with the lock nearly always saves a statement.
func arrivalsOf(s *store.Store, sub Subscription, batch []Delivery) ([]arrival, []*aggregateState) {
	arrivals, byKey := make([]arrival, len(batch)), make(map[string]*aggregateState, len(batch))
	var aggregates []*aggregateState
	for i, d := range batch {
		a := arrival{Delivery: d, hash: sub.eventHash(d), label: s.Storable(d.Label()), of: byKey[d.Key]}
		if a.identity = inboxKey(a.hash, a.label); d.Key == "" {
			a.of = &aggregateState{hash: a.hash, keyHash: KeyHash("")}
		} else if a.of == nil {
			a.of = &aggregateState{hash: sub.aggregate(d), key: d.Key, keyHash: KeyHash(d.Key)}
			byKey[d.Key], aggregates = a.of, append(aggregates, a.of)
		}
		if arrivals[i] = a; d.Order.Kind == order.Stamped {
			a.of.marks = order.Marks{order.Reached(d.Order.Stamp)}
		}
	}
	for _, a := range aggregates {
		a.stored = a.marks.String()
	}
	slices.SortFunc(aggregates, func(a, b *aggregateState) int { return bytes.Compare(a.hash, b.hash) })
	return arrivals, aggregates
}

// found takes the marks that were there before the lock.
func (a *aggregateState) found(previous string) (err error) {
	a.stored = cmp.Or(a.stored, previous)
	a.marks, err = order.ParseMarks(previous)
	a.waited = a.marks.Waiting()
	return err
}

// claim locks the aggregates and claims the inbox rows. It finds out which events are repeats, and
// each aggregate's marks and queue.
func (e *Entry) claim(ctx context.Context, arrivals []arrival, aggregates []*aggregateState) (err error) {
	if len(arrivals) == 1 && e.Tx.Store().HasFunctions() {
		err = e.claimOne(ctx, &arrivals[0])
	} else if err = e.lockMarks(ctx, aggregates); err == nil {
		err = e.claimBatch(ctx, arrivals, aggregates)
	}
	var repeats []string
	for i := 0; i < len(arrivals) && err == nil; i++ {
		if a := &arrivals[i]; a.Order.Repeat {
			repeats = append(repeats, a.identity, string(a.hash))
		} else if a.Distinction != "" {
			a.Order.Repeat, _, err = store.First(ctx, e.Tx, queries.Named("applied_by_id_alone"), store.Single[bool],
				e.eventHash(Delivery{ID: a.ID}), e.Consumer, e.Topic, store.TimeArg(a.Written))
		}
	}
	if len(repeats) > 0 && err == nil {
		_, err = e.Tx.Exec(ctx, queries.Named("touch_inbox"), hashes(repeats), store.EarliestNow())
	}
	e.Tx.NoteWrite(err)
	return err
}

// claimOne costs the database less than a batch of one would.
func (e *Entry) claimOne(ctx context.Context, a *arrival) error {
	type answer struct {
		queued sql.Null[bool]
		marks  string
	}
	got, _, err := store.First(ctx, e.Tx, queries.Named("enter_event"), func(a *answer) []any { return []any{&a.queued, &a.marks} },
		[]byte(a.identity), a.hash, []byte(a.of.hash), a.of.stored, e.Consumer, e.Topic, a.label, a.of.keyHash, e.busyUntil(), e.Hold.Milliseconds(),
		store.EarliestNow().String)
	if err != nil {
		return err
	}
	a.Order.Repeat, a.of.hasQueue = !got.queued.Valid, got.queued.V
	return a.of.found(got.marks)
}

func (e *Entry) lockMarks(ctx context.Context, aggregates []*aggregateState) error {
	locks, keys, expected := []byte{}, []byte{}, make([]string, len(aggregates))
	for i, a := range aggregates {
		locks, keys, expected[i] = append(locks, a.hash...), append(keys, a.keyHash...), a.stored
	}
	type row struct{ hash, previous string }
	previous := make(map[string]string, len(aggregates))
	err := store.Each(ctx, e.Tx, queries.Named("lock_marks"), func(r *row) []any { return []any{&r.hash, &r.previous} },
		func(r *row) { previous[r.hash] = r.previous },
		locks, store.List(expected), e.Consumer, e.Topic, e.busyUntil(), e.Hold.Milliseconds(), keys)
	for i := 0; i < len(aggregates) && err == nil; i++ {
		err = aggregates[i].found(previous[string(aggregates[i].hash)])
	}
	return err
}

// claimBatch takes the second copy of an event for a repeat.
func (e *Entry) claimBatch(ctx context.Context, arrivals []arrival, aggregates []*aggregateState) error {
	var (
		locks     = make([]byte, 0, len(aggregates)*sha256.Size)
		events    = make([]byte, 0, len(arrivals)*sha256.Size)
		keys      = make([]byte, 0, len(arrivals)*keyHashSize)
		labels    = make([]string, 0, len(arrivals))
		firstCopy = make(map[string]*arrival, len(arrivals))
	)
	for _, a := range aggregates {
		locks = append(locks, a.hash...)
	}
	for i := range arrivals {
		a := &arrivals[i]
		if a.Order.Repeat = true; firstCopy[a.identity] == nil {
			firstCopy[a.identity], events, labels, keys = a, append(events, a.hash...), append(labels, a.label), append(keys, a.of.keyHash...)
		}
	}
	type answer struct{ entered, queues []byte }
	hasQueue := map[string]bool{}
	err := store.Each(ctx, e.Tx, queries.Named("enter_batch"), func(a *answer) []any { return []any{&a.entered, &a.queues} }, func(a *answer) {
		for identity := range slices.Chunk(a.entered, sha256.Size) {
			firstCopy[string(identity)].Order.Repeat = false
		}
		for aggregate := range slices.Chunk(a.queues, sha256.Size) {
			hasQueue[string(aggregate)] = true
		}
	}, locks, events, store.List(labels), e.Consumer, e.Topic, keys, store.EarliestNow().String)
	for _, a := range aggregates {
		a.hasQueue = hasQueue[string(a.hash)]
	}
	return err
}

// busyUntil is the next sixteenth of the retention.
func (e *Entry) busyUntil() string {
	step := min(max(e.Retention/16, time.Millisecond), 24*time.Hour)
	return store.TimeArg(time.Now().Truncate(step).Add(step)).String
}
