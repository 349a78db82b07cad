package forwarder

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// cycle fills the window with sends that each take latency, and settles them.
func cycle(l *load, latency time.Duration) {
	var chains []outboxstore.Chain
	payload := make([]byte, 64<<10)
	for l.room() > 0 {
		chain := outboxstore.Chain{Rows: []outboxstore.Row{{Payload: payload}}, LeasedAt: l.shrunkAt.Add(time.Nanosecond)}
		l.change(chain, 1)
		chains = append(chains, chain)
	}
	for _, chain := range chains {
		l.remove(outcome{chain: chain, sent: 1, slowestSend: latency}, chain.LeasedAt.Add(latency))
	}
}

func TestTheWindowFollowsTheBrokersPace(t *testing.T) {
	l := &load{slow: time.Second, window: firstWindow}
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
	l, chain := &load{slow: time.Second, window: firstWindow}, outboxstore.Chain{Rows: []outboxstore.Row{{Payload: make([]byte, 1000)}}}
	for range 10_000 {
		l.change(chain, 1)
		l.remove(outcome{chain: chain, sent: 1}, time.Time{})
	}
	require.Equal(t, firstWindow, l.window)
}
