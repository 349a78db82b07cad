package consumerstore

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	warningstore "github.com/millrace/millrace/internal/store/warnings"
)

// ErrPositionTaken means that another consumer has taken a partition over.
var ErrPositionTaken = errors.New("another consumer has taken over the partition's position")

// Position is how far a subscription has come in one partition.
type Position struct {
	Partition int32
	TopicID   string // empty if the broker gives none
	Next, End int64  // the first offset that is not handled; the end of the log when last seen
	Epoch     int64  // counts the partition's owners, so 0 means that nothing is saved
}

// Takeover is the position from which a new owner goes on, and what it found.
type Takeover struct {
	Position
	Replaced bool
	Dropped  int64
}

// Positions reads a subscription's positions, by partition.
func Positions(ctx context.Context, s *store.Store, sub inboxstore.Subscription) (map[int32]Position, error) {
	positions := map[int32]Position{}
	return positions, store.Each(ctx, s, queries.Named("read_positions"), func(p *Position) []any {
		return []any{&p.Partition, &p.TopicID, &p.Next, &p.End, &p.Epoch}
	}, func(p *Position) { positions[p.Partition] = *p }, sub.Consumer, sub.Topic)
}

// TakePositions saves positions and their warnings together, so that a loss is counted once.
// It fails with ErrPositionTaken unless each epoch is the one after the stored one.
func TakePositions(ctx context.Context, s *store.Store, sub inboxstore.Subscription, takeovers []Takeover) error {
	return s.Transact(ctx, store.TxOptions{Name: "positions", IdleLimit: 5 * time.Second}, func(tx *store.Tx) (err error) {
		replaced, dropped := false, int64(0)
		for _, t := range takeovers {
			taken, err := tx.Exec(ctx, queries.Named("take_position"), sub.Consumer, sub.Topic, t.Partition, t.TopicID, t.Next, t.End, t.Epoch, t.Replaced)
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
	})
}

// SavePositions moves positions on. It fails with ErrPositionTaken if an epoch has passed.
func SavePositions(ctx context.Context, s *store.Store, sub inboxstore.Subscription, positions []Position) error {
	rows := make([][4]int64, len(positions))
	for i, p := range positions {
		rows[i] = [4]int64{int64(p.Partition), p.Epoch, p.Next, p.End}
	}
	text, _ := json.Marshal(rows) // numbers always encode
	saved, err := s.Write(ctx, queries.Named("save_positions"), sub.Consumer, sub.Topic, string(text))
	if err == nil && saved != int64(len(positions)) {
		return ErrPositionTaken
	}
	return err
}

// Identity returns the random id of this schema.
func Identity(ctx context.Context, s *store.Store) (string, error) {
	id, _, err := store.First(ctx, s, queries.Named("read_identity"), store.Single[string])
	return id, err
}
