package inbox

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
)

// Slots shares the connections that handlers may use among a client's subscriptions. One is kept
// for each subscription, so that none can be starved. The others go to whoever has the fewest.
type Slots struct {
	size int
	// concurrent is false where the database has one writer, so that more slots would not help.
	concurrent bool

	mu      sync.Mutex
	holders []*holder
	used    int
	alone   bool // a suspect has the process to itself
	waiting []*request
}

// holder counts the slots that one subscription has.
type holder struct {
	most         int // its concurrency, or 0
	used, parked int
}

type request struct {
	holder *holder
	// A parked event leaves its subscription a slot for live ones. A suspect runs alone.
	parked, suspect bool
	granted         chan struct{}
}

// NewSlots returns size slots.
func NewSlots(size int, concurrent bool) *Slots {
	return &Slots{size: size, concurrent: concurrent}
}

func (s *Slots) join(most int) *holder {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holders = append(s.holders, &holder{most: most})
	return s.holders[len(s.holders)-1]
}

func (s *Slots) leave(h *holder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holders = slices.DeleteFunc(s.holders, func(other *holder) bool { return other == h })
	s.grant()
}

// warnIfShort says when the pool cannot give a subscription what it should have.
func (s *Slots) warnIfShort(own *holder, log *slog.Logger) {
	s.mu.Lock()
	defer s.mu.Unlock()
	others := len(s.holders) - 1
	wanted := max(others+max(1, own.most), (3*others-1)/2)
	log = log.With("slots", s.size, "subscriptions", len(s.holders), "remedy", fmt.Sprintf("raise database.max_connections, or the size of your own pool, to %d", (wanted*5+2)/3))
	switch served := s.size - s.kept(others); {
	case !s.concurrent:
	case s.kept(others) < others:
		log.Warn("the pool cannot keep a connection for each subscription, so hung handlers can starve the others")
	case served < own.most:
		log.Warn("the pool cannot serve inbox.concurrency", "concurrency", own.most, "served", served)
	}
}

// kept is how many slots stay free for idle subscriptions. A third is never kept, or many idle
// subscriptions would leave a busy one a single slot.
func (s *Slots) kept(idle int) int { return min(idle, s.size-max(1, s.size/3)) }

func (s *Slots) take(ctx context.Context, r request) (release func(), err error) {
	r.granted = make(chan struct{})
	release = sync.OnceFunc(func() { s.withdraw(&r) })
	s.mu.Lock()
	s.waiting = append(s.waiting, &r)
	s.grant()
	s.mu.Unlock()
	select {
	case <-r.granted:
		return release, nil
	case <-ctx.Done():
		release()
		return nil, context.Cause(ctx)
	}
}

func (s *Slots) withdraw(r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.waiting, r); i >= 0 {
		s.waiting = slices.Delete(s.waiting, i, i+1)
	} else {
		s.count(r, -1)
	}
	s.grant()
}

func (s *Slots) count(r *request, change int) {
	s.used, r.holder.used, s.alone = s.used+change, r.holder.used+change, r.suspect && change > 0
	if r.parked {
		r.holder.parked += change
	}
}

func (s *Slots) grant() {
	for i := s.choose(); i >= 0; i = s.choose() {
		s.count(s.waiting[i], 1)
		close(s.waiting[i].granted)
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
}

// choose returns the index of the request to grant now, or -1.
func (s *Slots) choose() int {
	if s.alone || s.used == s.size {
		return -1
	}
	if i := slices.IndexFunc(s.waiting, func(r *request) bool { return r.suspect }); i >= 0 {
		if s.used > 0 {
			return -1
		}
		return i
	}
	idle, best := 0, -1
	for _, holder := range s.holders {
		if holder.used == 0 {
			idle++
		}
	}
	for i, r := range s.waiting {
		if s.admits(r, idle) && (best < 0 || r.holder.used < s.waiting[best].holder.used) {
			best = i
		}
	}
	return best
}

func (s *Slots) admits(r *request, idle int) bool {
	if r.holder.used == 0 {
		return true
	}
	reach := s.size - s.kept(len(s.holders)-1)
	if r.holder.most > 0 {
		reach = min(reach, r.holder.most)
	}
	return s.used+s.kept(idle) < s.size && r.holder.used < reach && (!r.parked || r.holder.parked < max(1, reach-1))
}
