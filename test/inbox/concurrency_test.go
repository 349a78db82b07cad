package inbox_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestOnePartitionsAggregatesRunSideBySideInOrderAndNeverTooMany(t *testing.T) {
	l, m, values := newLane(rig.OnPostgres(t, rig.Roomy)), meetingOf(sideBySide.concurrency), append(rounds(10, "a"), rounds(10, manyKeys(9)...)...)
	l.write(values...)
	l.consume(sideBySide, m.handle)
	l.awaitExactly(values...)
	require.Equal(t, sideBySide.concurrency, m.largest())
}

func TestAnEventInBackoffHoldsItsOwnAggregateAndNoSlot(t *testing.T) {
	modes := []mode{{name: "single", concurrency: 1, batch: 1}, {name: "batch", concurrency: 1, batch: 50}}
	inModes(t, modes, func(t *testing.T, l *lane, m mode) {
		l.write(rounds(5, "a", "b", "c")...)
		l.consume(m, rig.FailingOn("a-1").Handle)
		l.awaitExactly(rounds(5, "b", "c")...)
		require.Zero(t, l.Count(rig.ParkedRows))
	}, func(cfg *millrace.Config) { cfg.Inbox.Backoff = millrace.Backoff{Min: time.Hour, Max: time.Hour} })
}

func TestTheOffsetWaitsBehindAHangingEventAndARestartLosesAndRepeatsNothing(t *testing.T) {
	l, values := newLane(rig.OnPostgres(t)), rounds(10, "a", "b", "c")
	l.write(values...)
	stop := l.consume(sideBySide, hangingOn("a-9"), millrace.HandlerTimeout(time.Hour))
	l.awaitExactly(without(values, "a-9", "a-10")...)
	hanging := int64(slices.Index(values, "a-9"))
	l.Await("the group's offset", func() bool { return l.Offset() >= hanging })
	stop()
	require.Equal(t, hanging, l.Offset())

	l.consume(sideBySide, rig.Apply)
	l.awaitEnd()
	l.awaitExactly(values...)
}

func TestAConsumerThatHangsOnAllItsSlotsStarvesNoOther(t *testing.T) {
	r := rig.OnPostgres(t, rig.Roomy)
	hung, healthy := newLane(r), newLane(r)
	var hanging atomic.Int64
	hung.register(r, mode{concurrency: 12, batch: 1}, func(ctx context.Context, _ *millrace.Tx, _ millrace.Event) error {
		hanging.Add(1)
		<-ctx.Done()
		return ctx.Err()
	}, millrace.HandlerTimeout(time.Hour))
	healthy.register(r, oneAtATime, rig.Apply)
	hung.write(rounds(1, manyKeys(20)...)...)
	r.Start()
	r.Await("all slots but one to hang", func() bool { return hanging.Load() >= 11 })

	healthy.write(rounds(20, "a", "b")...)
	healthy.awaitExactly(rounds(20, "a", "b")...)
}
