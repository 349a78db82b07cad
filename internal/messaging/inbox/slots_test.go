package inbox

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

// ask queues n requests, and returns them.
func (s *Slots) ask(r request, n int) (asked []*request) {
	for range n {
		own := r
		own.granted = make(chan struct{})
		asked, s.waiting = append(asked, &own), append(s.waiting, &own)
		s.grant()
	}
	return asked
}

func TestALoneSubscriptionGetsEverySlotAndOthersKeepOneEach(t *testing.T) {
	for others, want := range map[int]int{0: 12, 1: 11, 8: 4, 30: 4} {
		s := NewSlots(12, true)
		busy := s.join(0)
		for range others {
			s.join(0)
		}
		s.ask(request{holder: busy}, 20)
		require.Equal(t, want, busy.used, "beside %d others", others)
		for _, other := range s.holders[1:min(len(s.holders), 1+12-want)] {
			s.ask(request{holder: other}, 1)
			require.Equal(t, 1, other.used)
		}
	}
}

func TestAFreedSlotGoesToTheSubscriptionWithTheFewest(t *testing.T) {
	s := NewSlots(6, true)
	first, second := s.join(0), s.join(0)
	held := s.ask(request{holder: first}, 20)
	s.ask(request{holder: second}, 20)
	s.withdraw(held[0])
	s.withdraw(held[1])
	require.Equal(t, []int{3, 3}, []int{first.used, second.used})
}

func TestParkedAndLiveEventsShareTheConcurrencyAndLiveOnesKeepASlot(t *testing.T) {
	s := NewSlots(12, true)
	own := s.join(4)
	s.ask(request{holder: own, parked: true}, 9)
	s.ask(request{holder: own}, 9)
	require.Equal(t, holder{most: 4, used: 4, parked: 3}, *own)
}

func TestASuspectWaitsForAllOthersAndTheyForIt(t *testing.T) {
	s := NewSlots(12, true)
	own, other := s.join(0), s.join(0)
	earlier, suspect := s.ask(request{holder: other}, 1), s.ask(request{holder: own, suspect: true}, 1)
	s.ask(request{holder: other}, 1)
	require.Equal(t, []int{0, 1}, []int{own.used, other.used})
	s.withdraw(earlier[0])
	require.Equal(t, []int{1, 0}, []int{own.used, other.used})

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.take(ended, request{holder: other})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, []int{1, 0}, []int{own.used, other.used})
	s.withdraw(suspect[0])
	require.Equal(t, []int{0, 1}, []int{own.used, other.used})
}
