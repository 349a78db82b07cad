package consumerstore

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	warningstore "github.com/millrace/millrace/internal/store/warnings"
)

// ErrPositionTaken means that a position is not where its owner left it.
var ErrPositionTaken = errors.New("another consumer has taken over the partition's position, or the database was restored")

// Position is how far a subscription has come in one partition.
type Position struct {
	Partition int32
	TopicID   string // empty if the broker gives none
	First     int64  // where it began to read this log
	Next, End int64  // the first offset that is not handled; the end of the log when last seen
	Epoch     int64  // counts the partition's owners, so 0 means that nothing is saved
	// Last is of the last record before Next, or zero if that is not known.
	Last Fingerprint
}

// Fingerprint tells a record from another that was later given the same offset.
type Fingerprint struct {
	End int64 // follows the record's offset
	Sum uint32
}

// Move is a new position, and the Next of the one that it replaces.
type Move struct {
	Position
	From int64
}

// Takeover is the position from which a new owner goes on, and what it found.
type Takeover struct {
	Move
	Replaced bool
	Dropped  int64
}

// Positions reads a subscription's positions, by partition.
func Positions(ctx context.Context, s *store.Store, sub inboxstore.Subscription) (map[int32]Position, error) {
	all, err := positionsOf(ctx, s, []inboxstore.Subscription{sub})
	return all[sub], err
}

func positionsOf(ctx context.Context, s *store.Store, subs []inboxstore.Subscription) (map[inboxstore.Subscription]map[int32]Position, error) {
	all := map[inboxstore.Subscription]map[int32]Position{}
	for _, sub := range subs {
		all[sub] = map[int32]Position{}
	}
	var of inboxstore.Subscription
	return all, store.Each(ctx, s, queries.Named("read_positions"), func(p *Position) []any {
		return []any{&of.Consumer, &of.Topic, &p.Partition, &p.TopicID, &p.First, &p.Next, &p.End, &p.Epoch, &p.Last.End, &p.Last.Sum}
	}, func(p *Position) { all[of][p.Partition] = *p }, store.List(slices.Collect(maps.Keys(all))))
}

// TakePositions saves positions and their warnings together, so that a loss is counted once. It fails with
// ErrPositionTaken unless each epoch is the one after the stored one, and each move is from the stored offset.
func TakePositions(ctx context.Context, s *store.Store, sub inboxstore.Subscription, takeovers []Takeover) error {
	return transact(ctx, s, func(tx *store.Tx) error { return take(ctx, tx, sub, takeovers) })
}

func transact(ctx context.Context, s *store.Store, body func(*store.Tx) error) error {
	return s.Transact(ctx, store.TxOptions{Name: "positions", IdleLimit: 5 * time.Second}, body)
}

func take(ctx context.Context, tx *store.Tx, sub inboxstore.Subscription, takeovers []Takeover) (err error) {
	replaced, dropped := false, int64(0)
	for _, t := range takeovers {
		taken, err := tx.Exec(ctx, queries.Named("take_position"), sub.Consumer, sub.Topic, t.Partition, t.TopicID, t.Next, t.End, t.Epoch, t.Replaced,
			t.First, t.Last.End, int64(t.Last.Sum), t.From)
		if err != nil {
			return err
		} else if taken != 1 {
			return ErrPositionTaken
		}
		replaced, dropped = replaced || t.Replaced, dropped+t.Dropped
	}
	if replaced {
		err = warningstore.RaiseIn(ctx, tx, warningstore.Warning{Kind: warningstore.TopicReplaced, Subscription: sub})
	}
	if dropped > 0 && err == nil {
		err = warningstore.RaiseIn(ctx, tx, warningstore.Warning{Kind: warningstore.RecordsDropped, Subscription: sub, Records: dropped})
	}
	return err
}

// SavePositions moves positions on. It fails with ErrPositionTaken if one is not where it moves from, or if its
// epoch or the incarnation has passed.
func SavePositions(ctx context.Context, s *store.Store, sub inboxstore.Subscription, in Incarnation, moves []Move) error {
	rows := make([][7]int64, len(moves))
	for i, m := range moves {
		rows[i] = [7]int64{int64(m.Partition), m.Epoch, m.From, m.Next, m.End, m.Last.End, int64(m.Last.Sum)}
	}
	text, _ := json.Marshal(rows) // numbers always encode
	saved, err := s.Write(ctx, queries.Named("save_positions"), sub.Consumer, sub.Topic, string(text), string(in))
	if err == nil && saved != int64(len(moves)) {
		return ErrPositionTaken
	}
	return err
}

// Identity returns the random id of this schema.
func Identity(ctx context.Context, s *store.Store) (string, error) {
	id, _, err := store.First(ctx, s, queries.Named("read_identity"), store.Single[string])
	return id, err
}
