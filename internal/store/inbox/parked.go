package inboxstore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// operatorsOnly puts a rest beyond never.sql, where no build retries it and no repair of the clock brings it back.
const operatorsOnly = 200 * 365 * 24 * time.Hour

// QueueRow is an event in an aggregate's queue, without its content.
type QueueRow struct {
	Seq int64
	// Aggregate and Identity are hashes.
	Aggregate, Identity, Label string
	Bytes, Attempts            int
}

func queuedColumns(q *QueueRow) []any {
	return []any{&q.Seq, &q.Aggregate, &q.Identity, &q.Label, &q.Bytes, &q.Attempts}
}

func seqsOf(rows []QueueRow) string {
	seqs := make([]int64, len(rows))
	for i, row := range rows {
		seqs[i] = row.Seq
	}
	return store.List(seqs)
}

// ParkedEvent is the content of an event in a queue.
type ParkedEvent struct {
	Delivery
	Attempts int
}

// ParkedFailure is why the head of a queue is not applied.
type ParkedFailure struct {
	Error string
	// Rests is false while the event has attempts left, which keeps it due.
	Rests bool
	// ForOperator makes the rest last until an operator ends it.
	ForOperator bool
}

func (f ParkedFailure) secondsToRest() float64 {
	if f.ForOperator {
		return operatorsOnly.Seconds()
	}
	return 0
}

// header is stored as bytes, because JSON strings would change what is not UTF-8.
type header struct {
	Name  []byte `json:"name"`
	Value []byte `json:"value"`
}

func encodeHeaders(headers map[string]string) ([]byte, error) {
	pairs := make([]header, 0, len(headers))
	for name, value := range headers {
		pairs = append(pairs, header{[]byte(name), []byte(value)})
	}
	return json.Marshal(pairs)
}

func decodeHeaders(data []byte) (map[string]string, error) {
	var pairs []header
	if err := json.Unmarshal(data, &pairs); err != nil {
		return nil, fmt.Errorf("a parked event's headers: %w", err)
	}
	headers := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		headers[string(pair.Name)] = string(pair.Value)
	}
	return headers, nil
}

// DueHeads lists the first events of up to limit queues, oldest first: those that failed at least
// restedFor ago or, with 0, those that were never tried or that an operator wants tried.
func DueHeads(ctx context.Context, s *store.Store, sub Subscription, restedFor time.Duration, limit int) ([]QueueRow, error) {
	if restedFor == 0 {
		return store.Collect(ctx, s, queries.Named("untried_heads"), queuedColumns, sub.Consumer, sub.Topic, limit)
	}
	return store.Collect(ctx, s, queries.Named("rested_heads"), queuedColumns, sub.Consumer, sub.Topic, limit, restedFor.Seconds())
}

// WithQueues finds those of the subscriptions that have parked events.
func WithQueues(ctx context.Context, s *store.Store, subs []Subscription) (map[Subscription]bool, error) {
	found := map[Subscription]bool{}
	return found, store.Each(ctx, s, queries.Named("with_heads"), func(sub *Subscription) []any {
		return []any{&sub.Consumer, &sub.Topic}
	}, func(sub *Subscription) { found[*sub] = true }, store.List(subs))
}

// Followers lists up to limit events behind each head, oldest first. It uses the pool that always goes by
// index: until the table is first analyzed, PostgreSQL would otherwise sort the whole queue at every look.
func Followers(ctx context.Context, s *store.Store, heads []QueueRow, limit int) ([]QueueRow, error) {
	return store.Collect(ctx, s.Frequent, queries.Named("list_followers"), queuedColumns, seqsOf(heads), limit)
}

// ReadParked reads an event, if it is still in its queue, and locks nothing.
func ReadParked(ctx context.Context, s *store.Store, seq int64) (Delivery, bool, error) {
	rows, err := readParked(ctx, s, "read_parked", seq)
	row, found := rows[seq]
	return row.Delivery, found, err
}

func readParked(ctx context.Context, q store.Querier, name string, args ...any) (map[int64]ParkedEvent, error) {
	type stored struct {
		ParkedEvent
		seq       int64
		headers   []byte
		tombstone bool
	}
	rows, err := store.Collect(ctx, q, queries.Named(name), func(r *stored) []any {
		return []any{
			&r.seq, &r.ID, &r.Key, &r.headers, &r.tombstone, &r.Payload, &r.Attempts,
			&r.Place.Valid, &r.Place.V.Partition, &r.Place.V.Offset, store.TimeColumn(&r.Place.V.Time),
		}
	}, args...)
	bySeq := make(map[int64]ParkedEvent, len(rows))
	for _, row := range rows {
		row.Payload = store.RestoreEmpty(row.Payload, row.tombstone)
		if row.Headers, err = decodeHeaders(row.headers); err != nil {
			return nil, err
		}
		bySeq[row.seq] = row.ParkedEvent
	}
	return bySeq, err
}

// TakeParked locks and reads events that DueHeads and Followers listed, given queue by queue. Of each
// queue it returns an unbroken start: nothing, unless the first is a due head in nobody's hands.
// It leaves the aggregates' own locks to Unpark, so that live events can queue meanwhile.
func TakeParked(ctx context.Context, tx *store.Tx, wanted []QueueRow, restedFor, hold time.Duration) (map[int64]ParkedEvent, error) {
	take := func(rows []QueueRow, heads bool) (map[int64]ParkedEvent, error) {
		return readParked(ctx, tx, "take_parked", seqsOf(rows), heads, restedFor.Seconds(), hold.Milliseconds())
	}
	heads := slices.CompactFunc(slices.Clone(wanted), func(a, b QueueRow) bool { return a.Aggregate == b.Aggregate })
	taken, err := take(heads, true)
	if err != nil {
		return nil, err
	}
	// Only a head's owner locks its followers, or two replicas would each hold a part of the queue.
	ours := map[string]bool{}
	var followers []QueueRow
	for _, row := range wanted {
		if _, isHead := taken[row.Seq]; isHead {
			ours[row.Aggregate] = true
		} else if ours[row.Aggregate] {
			followers = append(followers, row)
		}
	}
	if len(followers) == 0 {
		return taken, nil
	}
	found, err := take(followers, false)
	for _, row := range followers {
		parked, next := found[row.Seq]
		if ours[row.Aggregate] = ours[row.Aggregate] && next; ours[row.Aggregate] {
			taken[row.Seq] = parked
		}
	}
	return taken, err
}

// Unpark removes events that have taken effect in tx, and makes their successors due.
func Unpark(ctx context.Context, tx *store.Tx, rows []QueueRow, hold time.Duration) error {
	return tx.Change(ctx, int64(len(rows)), queries.Named("unpark"), seqsOf(rows), hold.Milliseconds(), store.EarliestNow())
}

// FailParked counts a failed attempt against the head of a queue.
func FailParked(ctx context.Context, s *store.Store, seq int64, failure ParkedFailure) error {
	_, err := s.Write(ctx, queries.Named("fail_parked"), seq, s.Storable(failure.Error), failure.Rests, failure.secondsToRest())
	return err
}
