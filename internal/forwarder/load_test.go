package forwarder

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
)

// cycle fills the window with sends that each take latency, and settles them.
func cycle(l *load, latency time.Duration) {
	var chains []store.Chain
	payload := make([]byte, 64<<10)
	for l.room() > 0 {
		chain := store.Chain{Rows: []store.Row{{Payload: payload}}, LeasedAt: l.shrunkAt.Add(time.Nanosecond)}
		l.add(chain)
		chains = append(chains, chain)
	}
	for _, chain := range chains {
		l.remove(outcome{chain: chain, sent: 1, slowestSend: latency})
	}
}

func TestTheWindowFollowsTheBrokersPace(t *testing.T) {
	l := newLoad(4 * time.Second)
	for range 30 {
		cycle(l, time.Millisecond)
	}
	require.Equal(t, maxWindow, l.window)
	cycle(l, 2*time.Second)
	require.Equal(t, maxWindow/2, l.window, "one slow wave counts once")
	for range 30 {
		cycle(l, 2*time.Second)
	}
	require.Equal(t, minWindow, l.window)
}

func TestATrickleDoesNotOpenTheWindow(t *testing.T) {
	l, chain := newLoad(4*time.Second), store.Chain{Rows: []store.Row{{Payload: make([]byte, 1000)}}}
	for range 10_000 {
		l.add(chain)
		l.remove(outcome{chain: chain, sent: 1})
	}
	require.Equal(t, firstWindow, l.window)
}
