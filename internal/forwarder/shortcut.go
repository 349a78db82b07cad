package forwarder

import (
	"context"
	"sync"

	"github.com/millrace/millrace/internal/store"
)

// rememberedLanes bounds the shortcut's memory. Forgetting costs one slow lookup a lane.
const rememberedLanes = 1 << 17

// shortcut claims among the newest rows and the aggregates that are already flowing. It may
// miss any, which a lap then finds.
type shortcut struct {
	store  claimStore
	newest int64 // the last seq that claim has seen

	mu       sync.Mutex
	due      map[int64]bool  // lanes that may have a ready head
	lastSent map[int64]int64 // positions, by lane
}

func newShortcut(s claimStore) *shortcut {
	return &shortcut{store: s, due: map[int64]bool{}, lastSent: map[int64]int64{}}
}

func (s *shortcut) claim(ctx context.Context, request store.ClaimRequest) ([]store.Chain, error) {
	lanes, newest, err := s.store.RecentLanes(ctx, s.newest)
	if err != nil {
		return nil, err
	}
	s.newest = newest
	return s.store.ClaimLanes(ctx, request, s.take(lanes, request.Chains))
}

// take adds lanes to those that are due, and removes and returns up to limit of them.
func (s *shortcut) take(lanes []int64, limit int) store.LastSent {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lane := range lanes {
		s.add(lane)
	}
	taken := store.LastSent{}
	for lane := range s.due {
		if len(taken) == limit {
			break
		}
		delete(s.due, lane)
		position, known := s.lastSent[lane]
		if !known {
			position = store.NothingSent
		}
		taken[lane] = position
	}
	return taken
}

func (s *shortcut) add(lane int64) {
	if len(s.due) < rememberedLanes {
		s.due[lane] = true
	}
}

// sent notes a lane whose rows up to last are recorded as sent, and which may have more.
func (s *shortcut) sent(lane int64, last *store.Row) {
	if last.Key == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.lastSent) == rememberedLanes {
		clear(s.lastSent)
	}
	s.lastSent[lane] = last.Position
	s.add(lane)
}

// forget is for a database that was away, and may be back with an older state.
func (s *shortcut) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.lastSent)
}
