package forwarder

import (
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// rememberedLanes bounds the shortcut's memory. Forgetting costs one slow lookup a lane.
const rememberedLanes = 1 << 17

// shortcut looks at the newest rows, and then claims among their aggregates and those that are
// already flowing. It may miss any, which a scan then finds.
type shortcut struct {
	wanted, busy, hasLooked bool
	newest                  int64          // the last seq that a look has seen
	due                     map[int64]bool // lanes that may have a ready head
	lastSent                outboxstore.LastSent
}

func (s *shortcut) plan() (look bool, lanes outboxstore.LastSent) {
	if s.busy {
		return false, nil
	} else if !s.hasLooked || len(s.due) == 0 {
		look = s.wanted
		s.wanted, s.busy, s.hasLooked = false, look, false
		return look, nil
	}
	s.busy, s.hasLooked, lanes = true, false, outboxstore.LastSent{}
	for lane := range s.due {
		position, known := s.lastSent[lane]
		if !known {
			position = outboxstore.NothingSent
		}
		delete(s.due, lane)
		if lanes[lane] = position; len(lanes) == claimChains {
			break
		}
	}
	return false, lanes
}

func (s *shortcut) looked(lanes []int64, newest int64) {
	s.busy, s.hasLooked, s.newest = false, true, newest
	for _, lane := range lanes {
		s.add(lane)
	}
}

func (s *shortcut) add(lane int64) {
	if len(s.due) < rememberedLanes {
		s.due[lane] = true
	}
}

// sent notes a lane whose rows up to last are recorded as sent, and which may have more.
func (s *shortcut) sent(lane int64, last *outboxstore.Row) {
	if last.Key == "" {
		return
	}
	if len(s.lastSent) == rememberedLanes {
		clear(s.lastSent)
	}
	s.lastSent[lane] = last.Position
	s.add(lane)
}
