package telemetry

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const quietPeriod = 30 * time.Second

// quietHandler passes each message once a quietPeriod, and counts the rest. Messages are
// constants, which bounds its memory.
type quietHandler struct {
	slog.Handler
	mu   *sync.Mutex
	seen map[string]repeats
}

type repeats struct {
	logged     time.Time
	suppressed int
}

func newQuietHandler(next slog.Handler) quietHandler {
	return quietHandler{Handler: next, mu: new(sync.Mutex), seen: map[string]repeats{}}
}

func (h quietHandler) Handle(ctx context.Context, record slog.Record) error {
	h.mu.Lock()
	last := h.seen[record.Message]
	if record.Time.Sub(last.logged) < quietPeriod {
		last.suppressed++
		h.seen[record.Message] = last
		h.mu.Unlock()
		return nil
	}
	h.seen[record.Message] = repeats{logged: record.Time}
	h.mu.Unlock()
	if last.suppressed > 0 {
		record.AddAttrs(slog.Int("suppressed", last.suppressed))
	}
	return h.Handler.Handle(ctx, record)
}

func (h quietHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return newQuietHandler(h.Handler.WithAttrs(attrs))
}
