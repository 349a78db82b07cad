package millracetest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/messaging"
)

// strangerName is the source of delivered events.
const strangerName = "millracetest"

// Deliver writes events to the broker, in order, as if another service had published them. They
// are not among [Service.Published], and the next [Service.Settle] waits for their handlers.
// An empty ID is generated, and a Position of 0 becomes the aggregate's next.
func (s *Service) Deliver(events ...millrace.Event) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), settleLimit)
	defer cancel()
	for i, e := range events {
		if err := s.stranger.send(ctx, s.parts.Destination, messaging.Event(e)); err != nil {
			must(s.t, fmt.Errorf("Deliver: event %d of %d: %w", i+1, len(events), err))
		}
	}
}

type aggregate struct{ topic, key string }

// stranger is the other service.
type stranger struct {
	mu          sync.Mutex
	destination messaging.Destination // nil until the first send
	positions   map[aggregate]int64
	sent        []row
}

func (s *stranger) send(ctx context.Context, connect func() messaging.Destination, e messaging.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.destination == nil {
		s.destination, s.positions = connect(), map[aggregate]int64{}
	}
	of := aggregate{e.Topic, e.Key}
	e.ID, e.Position = cmp.Or(e.ID, uuid.NewString()), cmp.Or(e.Position, s.positions[of]+1)
	if err := messaging.SendDirect(ctx, s.destination, e, strangerName); err != nil {
		return err
	}
	s.positions[of] = max(s.positions[of], e.Position)
	s.sent = append(s.sent, row{state: "sent", topic: e.Topic, id: e.ID})
	return nil
}

func (s *stranger) sentSoFar() []row {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sent)
}

func (s *stranger) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.destination != nil {
		_ = s.destination.Close()
	}
}
