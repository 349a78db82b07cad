package millracetest_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracetest"
)

// losing is a running service that consumes its own events, and whose records a test can lose.
type losing struct {
	*rig.Rig
	service *millracetest.Service
}

func newLosing(t *testing.T, opts ...millrace.HandlerOption) losing {
	t.Helper()
	t.Parallel()
	r := &rig.Rig{T: t}
	s := millracetest.New(t, millracetest.Configure(func(cfg *millrace.Config) { r.Config = *cfg }))
	r.Client = s.Client
	r.HandleLoans(func(context.Context, *millrace.Tx, millrace.Event) error { return nil }, opts...)
	s.Settle()
	return losing{r, s}
}

func (l losing) replay() {
	_, err := l.Operator().Replay(l.T.Context(), outboxstore.Replay{Topic: rig.Loans}, false)
	require.NoError(l.T, err)
	l.Wake()
}

func (l losing) settle() error {
	ctx, cancel := context.WithTimeout(l.T.Context(), rig.Patience)
	defer cancel()
	return l.service.TrySettle(ctx)
}

func TestSettleReportsAWaitingEventUntilAReplayMendsIt(t *testing.T) {
	l := newLosing(t)
	l.PublishAroundAGap("a", "1", "2", "3")
	l.service.Advance(100 * 365 * 24 * time.Hour) // no timer applies it
	require.EqualError(t, l.settle(), `event "3" of topic "loans" for consumer "ledger": waiting: it waits for the missing position 2 `+
		"from service test: run `millrace outbox replay` there, or retry it to accept the gap")
	l.replay()
	require.NoError(t, l.settle())
}

func TestSettleReportsALateEvent(t *testing.T) {
	l := newLosing(t)
	l.PublishAroundAGap("a", "1", "2", "3")
	require.Error(t, l.settle())
	l.RetryParked("3")
	l.replay()
	require.Regexp(t, `^event "2" of topic "loans" for consumer "ledger": late: it came from service test`, l.settle().Error())
}

func TestSettleDoesNotWaitForAnEventThatWasDroppedAsStale(t *testing.T) {
	l := newLosing(t, millrace.HandlerAllowGaps())
	l.PublishAroundAGap("a", "1", "2", "3")
	l.AwaitCount(2, "millrace_inbox")
	l.replay()
	require.NoError(t, l.settle())
	require.Contains(t, l.AdminPage("/metrics"), `outcome="stale"`)
}

func TestSettleDoesNotWaitForAReplayThatWasPassedOver(t *testing.T) {
	l := newLosing(t)
	l.PublishLost(rig.Named("a", "1", "2")...)
	l.Exec("INSERT INTO millrace_starts (consumer, topic, starts_at) VALUES ('ledger', 'loans', " + rig.TimeIn(time.Hour) + ")")
	l.replay()
	require.NoError(t, l.settle())
	require.Contains(t, l.AdminPage("/metrics"), `outcome="passed_over"`)
}
