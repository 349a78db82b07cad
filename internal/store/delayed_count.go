package store

import (
	"context"
	"time"
)

// Delayed events may wait by the million in a healthy service, and to count them is to read them all.
// So a count of manyDelayed or more is reused for tallyLife, however often scrapers and consoles ask.
const (
	manyDelayed = 10_000
	tallyLife   = time.Minute
)

type tally struct {
	count int64
	at    time.Time
}

func (s *Store) countDelayed(ctx context.Context) (int64, error) {
	if last := s.delayedTally.Load(); last != nil && last.count >= manyDelayed && time.Since(last.at) < tallyLife {
		return last.count, nil
	}
	count, _, err := first(ctx, s, s.db, "count_delayed", single[int64])
	if err == nil {
		s.delayedTally.Store(&tally{count: count, at: time.Now()})
	}
	return count, err
}
