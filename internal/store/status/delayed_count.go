package statusstore

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// Delayed events may wait by the million in a healthy service, and to count them is to read them all.
// So a count of manyDelayed or more is reused for countLife, however often scrapers and consoles ask.
const (
	manyDelayed = 10_000
	countLife   = time.Minute
)

// Counter counts the work. Its zero value is ready for use.
type Counter struct{ delayed atomic.Pointer[counted] }

type counted struct {
	count int64
	at    time.Time
}

func (c *Counter) countDelayed(ctx context.Context, s *store.Store) (int64, error) {
	if last := c.delayed.Load(); last != nil && last.count >= manyDelayed && time.Since(last.at) < countLife {
		return last.count, nil
	}
	count, _, err := store.First(ctx, s, queries.Named("count_delayed"), store.Single[int64])
	if err == nil {
		c.delayed.Store(&counted{count: count, at: time.Now()})
	}
	return count, err
}
