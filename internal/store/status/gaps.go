package statusstore

import (
	"context"

	"github.com/millrace/millrace/internal/store"
)

// Gap sums up the aggregates of one subscription that wait for events from one service.
type Gap struct {
	Consumer, Topic, Producer string
	Aggregates, Missing       int64
	// Key is the aggregate that has waited longest. It lacks the positions after Reached and up to Follows.
	Key              string
	Reached, Follows int64
}

// ReadGaps looks now. It reads only the first waiting event of each aggregate.
func ReadGaps(ctx context.Context, s *store.Store) ([]Gap, error) {
	return store.Collect(ctx, s, queries.Named("read_gaps"), func(g *Gap) []any {
		return []any{&g.Consumer, &g.Topic, &g.Producer, &g.Aggregates, &g.Missing, &g.Key, &g.Reached, &g.Follows}
	})
}
