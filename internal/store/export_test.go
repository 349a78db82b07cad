package store

import (
	"context"
	"time"
)

func (s *Store) PruneBatch(ctx context.Context, rows Query, keep time.Duration, now time.Time) (int64, error) {
	return s.pruneBatch(ctx, rows, keep, now)
}

func (s *Store) Render(q *Queries) (map[string]string, error) {
	return q.render(s.dialect, s.location.Load())
}
