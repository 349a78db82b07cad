package forwarder

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/order"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/wait"
)

const poll = time.Minute

// clocked is a planner with a fake clock, a broker that is up, and its first scan behind it.
type clocked struct {
	*planner
	t     *testing.T
	clock time.Time
}

func newClocked(t *testing.T) *clocked {
	cfg := config.Default().Forwarder
	cfg.Poll = poll
	c := &clocked{planner: newPlanner(cfg), t: t, clock: time.Unix(1e9, 0)}
	require.Equal(t, plan{probe: true, bytes: c.load.room()}, c.next(), "nothing is claimed before the broker has answered")
	c.probed(true, c.clock)
	c.runScan(0)
	return c
}

func (c *clocked) next() plan { return c.plan(c.clock) }

// sleep plans, and goes on to the time that the plan asks to be woken at.
func (c *clocked) sleep() time.Duration {
	c.t.Helper()
	idle := c.next()
	require.False(c.t, idle.scan || idle.probe || idle.settle != nil || idle.wakeAt.IsZero(), "%+v", idle)
	slept := idle.wakeAt.Sub(c.clock)
	c.clock = idle.wakeAt
	return slept
}

func (c *clocked) runScan(took time.Duration, chains ...outboxstore.Chain) {
	c.t.Helper()
	require.True(c.t, c.next().scan)
	c.clock = c.clock.Add(took)
	c.scanned(chains, outboxstore.Cursor{}, nil, c.clock)
}

// wake is a commit that comes well after the last round.
func (c *clocked) wake() { c.clock, c.woken = c.clock.Add(wait.LongestGather), true }

func (c *clocked) runSettling() *settlement {
	c.t.Helper()
	due := c.next().settle
	require.NotNil(c.t, due)
	c.settled(due, c.clock)
	return due
}

func chainOf(lane int64, positions ...int64) (chain outboxstore.Chain) {
	for _, position := range positions {
		chain.Lane, chain.Rows = lane, append(chain.Rows, outboxstore.Row{Ref: outboxstore.Ref{Seq: position}, Stamp: order.Stamp{Position: position}, Topic: "loans", Key: "a"})
	}
	return chain
}

func TestALoneCommitIsClaimedAtOnceAndAStreamInRounds(t *testing.T) {
	c := newClocked(t)
	require.Equal(t, poll, c.sleep())
	c.runScan(0)
	c.woken = true
	require.Equal(t, time.Millisecond, c.sleep(), "a round that found nothing puts off the next")
	for lane := range int64(3) {
		c.woken = true
		c.runScan(time.Millisecond, chainOf(lane, 1))
	}
	c.woken = true
	c.runScan(time.Millisecond, chainOf(3, 1, 2, 3), chainOf(4, 1, 2))
	c.woken = true
	require.Equal(t, wait.Gather(5)-time.Millisecond, c.sleep(), "a round that found several puts off the next")
	c.runScan(0, chainOf(5, 1))
	c.woken = true
	require.True(t, c.next().scan, "the stream has thinned")
}

func TestACommitDuringAScanGetsAnotherScan(t *testing.T) {
	c := newClocked(t)
	c.wake()
	require.True(t, c.next().scan)
	c.wake()
	require.False(t, c.next().scan)
	c.scanned(nil, outboxstore.Cursor{}, nil, c.clock)
	c.runScan(0)
}

func TestSlowScansRestWhileTheShortcutServesNewAndFlowingAggregates(t *testing.T) {
	const took = 100 * time.Millisecond
	c, flowing := newClocked(t), chainOf(7, 41, 42)
	c.wake()
	c.runScan(took)
	c.wake()
	c.runScan(took, flowing) // so one slow scan has changed nothing
	restsFrom := c.clock
	c.ended(outcome{chain: flowing, sent: 2})
	c.runSettling()

	next := c.next()
	require.True(t, next.look && !next.scan)
	c.looked([]int64{9}, 9, nil)
	require.Equal(t, outboxstore.LastSent{7: 42, 9: outboxstore.NothingSent}, c.next().lanes)
	c.claimedLanes(nil, errors.New("the database went away"))
	require.Empty(t, c.shortcut.lastSent)

	c.sleep()
	require.InDelta(t, restPerWaste*took, c.clock.Sub(restsFrom), float64(took))
	c.runScan(0)
	c.wake()
	next = c.next()
	require.True(t, next.scan && !next.look, "one quick scan ends it")
}

func TestAnUnansweredSendSpendsAnAttemptOnlyIfTheBrokerIsUp(t *testing.T) {
	for _, up := range []bool{true, false} {
		c, chain := newClocked(t), chainOf(1, 1, 2)
		c.wake()
		c.runScan(0, chain)
		c.ended(outcome{chain: chain, err: messaging.ErrUnanswered})
		c.sleep()
		require.True(t, c.next().probe)
		c.probed(up, c.clock)
		require.Equal(t, up, len(c.runSettling().failed) == 1)
		c.wake()
		require.Equal(t, up, c.next().scan, "claims pause while the broker is down")
	}
}

func TestAFailedRowIsClaimedWhenItFallsDueAndNotAtThePoll(t *testing.T) {
	c, chain := newClocked(t), chainOf(1, 1, 2)
	c.wake()
	c.runScan(wait.LongestGather, chain)
	c.ended(outcome{chain: chain, sent: 1, err: messaging.ErrRefusedAlone})
	failure := c.runSettling().failed[0]
	require.Equal(t, outboxstore.Failure{Ref: outboxstore.Ref{Seq: 2}, Wait: failure.Wait, Error: messaging.ErrRefusedAlone.Error(), Class: classRefused}, failure)
	c.runScan(0)
	slept := c.sleep()
	require.True(t, slept > failure.Wait && slept <= failure.Wait+retryGrain, slept)
	c.runScan(0)
}

func TestClaimsWaitForRoomAndAStopForEveryLease(t *testing.T) {
	c, full := newClocked(t), chainOf(1, make([]int64, claimsInFlight*claimRows)...)
	c.wake()
	c.runScan(0, full)
	c.wake()
	require.Equal(t, plan{}, c.next())
	c.stopping = true
	require.False(t, c.next().finished)
	c.ended(outcome{chain: full})
	c.runSettling()
	require.Equal(t, plan{finished: true}, c.next())
}

func TestAFewAggregatesKeepTryingAnUnusableTopicAndTheFirstSuccessWakesTheRest(t *testing.T) {
	c, chain := newClocked(t), chainOf(1, 1)
	chain.Rows[0].Attempts, chain.Rows[0].ErrorClass = 100, classTopic
	var keptPace int
	for range 100 {
		if c.topics.decide([]outcome{{chain: chain, err: messaging.ErrTopic}}, c.clock).failed[0].Wait <= c.topics.backoff.Max {
			keptPace++
		}
	}
	require.Equal(t, keptPacePerPeriod, keptPace)
	require.Equal(t, []string{"loans"}, c.topics.decide([]outcome{{chain: chain, sent: 1}, {chain: chain, sent: 1}}, c.clock).mended)
}
