package main

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/broker"
)

// consumer refuses the ids that it is told to, and remembers the others.
type consumer struct {
	mu               sync.Mutex
	refused, handled []string
}

func (c *consumer) handle(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains(c.refused, e.ID) {
		return errors.New("cannot apply " + string(e.Payload))
	}
	c.handled = append(c.handled, e.ID)
	return nil
}

func (c *consumer) mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refused = nil
}

func (c *consumer) seen() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.handled)
}

func (s site) consume(refused ...string) *consumer {
	c, client := &consumer{refused: refused}, s.client()
	require.NoError(s.t, client.Handle("risk", "loans", c.handle))
	client.Start()
	return c
}

func TestRetryingAParkedEventLetsItsAggregateFlowInOrder(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		s.publish("loans", "a", "a1", "a2")
		risk := s.consume("a1", "b1")
		s.awaitIDs([]string{"a1", "a2"}, "inbox", "list")
		s.publish("loans", "b", "b1")
		s.awaitIDs([]string{"a1", "b1"}, "inbox", "list", "--state", "blocked")
		require.Regexp(t, `a1 +blocked +risk +loans +a +Noted .*cannot apply of a1\na2 +queued`, s.must("inbox", "list"))
		require.Equal(t, []string{"b1"}, s.ids("inbox", "list", "--key", "b", "--consumer", "risk", "--topic", "loans"))
		require.Empty(t, s.ids("inbox", "list", "--consumer", "other"))
		require.Contains(t, s.run("inbox", "list", "--consumer", "other").stderr, "the known ones are risk")
		require.Equal(t, exitAlarm, s.run("status").code)

		risk.mend()
		require.Contains(t, s.must("inbox", "retry", "a2"), "Made 1 aggregate due now")
		s.awaitIDs([]string{"b1"}, "inbox", "list")
		require.JSONEq(t, `{"count": 0}`, s.must("inbox", "retry", "--all", "--consumer", "other", "--json"))
		s.must("inbox", "retry", "--all")
		s.awaitIDs([]string{}, "inbox", "list")
		require.Equal(t, []string{"a1", "a2", "b1"}, risk.seen())
		s.must("status")
	})
}

func TestSkippingAParkedEventFreesThoseBehindIt(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		s.publish("loans", "a", "a1", "a2", "a3", "a4")
		risk := s.consume("a1")
		s.awaitIDs([]string{"a1", "a2", "a3", "a4"}, "inbox", "list")
		before := s.must("inbox", "list", "--state", "all", "--json")
		for _, verb := range []string{"retry", "skip"} {
			s.fails(exitFailed, `no parked event has the id "nope"`, "inbox", verb, "a1", "nope")
		}
		require.Equal(t, before, s.must("inbox", "list", "--state", "all", "--json"))

		require.Equal(t, "Skipped 2 events, for good.\n", s.must("inbox", "skip", "a3", "a1"))
		s.awaitIDs([]string{}, "inbox", "list")
		require.Equal(t, []string{"a2", "a4"}, risk.seen())
		require.Equal(t, []string{"a1", "a3"}, s.ids("inbox", "list", "--state", "skipped"))
		skipped := decode[admin.InboxEvent](t, s.must("inbox", "show", "a1", "--json"))
		require.Equal(t, "skipped", skipped.State)
		require.Equal(t, "of a1", *skipped.Payload)
	})
}
