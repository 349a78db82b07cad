package order_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	erasestore "github.com/millrace/millrace/internal/store/erase"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestAfterALossAReplayAloneRepairsAConsumerAndDisturbsNoOther(t *testing.T) {
	inEveryWay(t, func(t *testing.T, s *scene) {
		s.createTopic(nil)
		s.send(3, "ann", "bob")
		healthy := s.consume("healthy")
		s.consume("ledger").awaitEnd().stop()
		s.send(3, "ann", "bob", "unseen")
		healthy.awaitEnd()
		s.expire()
		s.send(3, "ann", "unseen")

		ledger := s.consume("ledger")
		ledger.requireApplied(rig.Numbers(1, 3), "ann", "bob")
		ledger.requireApplied(nil, "unseen")
		blocked, err := s.Operator().ListInbox(t.Context(), admin.Query{State: "blocked"})
		require.NoError(t, err)
		require.Len(t, blocked, 2)
		for _, e := range blocked {
			require.Contains(t, e.LastError, map[string]string{"ann": "positions 4 to 6", "unseen": "positions 1 to 3"}[e.Key]+" from service lending")
		}

		s.replay()
		s.send(1, "ann")
		for _, c := range []consumer{ledger, healthy} {
			c.requireApplied(rig.Numbers(1, 10), "ann")
			c.requireApplied(rig.Numbers(1, 6), "bob", "unseen")
		}
		s.requireNothingHeld()
	})
}

func TestAReplayBringsNothingFromBeforeAConsumersChosenStart(t *testing.T) {
	inEveryWay(t, func(_ *testing.T, s *scene) {
		s.createTopic(nil)
		s.send(3, "ann", "idle")
		newcomer := s.consume("newcomer", millrace.HandlerStartAtNewest()).awaitEnd()
		s.send(2, "ann")
		s.replay()
		s.send(1, "ann", "idle")
		newcomer.requireApplied(rig.Numbers(4, 6), "ann")
		newcomer.requireApplied([]string{"4"}, "idle")
		s.requireNothingHeld()
	})
}

func TestAReplayRaisesNoAlarmInAConsumerThatBeganAfterThoseRecordsExpired(t *testing.T) {
	inOneWay(t, handle, func(_ *testing.T, s *scene) {
		s.createTopic(nil)
		s.send(3, "ann")
		s.expire()
		s.send(2, "ann")
		newcomer := s.consume("newcomer").awaitEnd()
		s.replay()
		s.send(1, "ann")
		newcomer.requireApplied(rig.Numbers(4, 6), "ann")
		s.requireNothingHeld()
	})
}

func TestWhatCompactionRemovedIsWaitedForUnlessTheHandlerAllowsGaps(t *testing.T) {
	inEveryWay(t, func(t *testing.T, s *scene) {
		s.createTopic(map[string]string{"cleanup.policy": "compact"})
		s.send(2, "ann", "bob")
		ledger, cache := s.consume("ledger"), s.consume("cache", millrace.HandlerAllowGaps())
		ledger.awaitEnd().stop()
		cache.awaitEnd().stop()
		s.send(4, "ann", "bob")
		s.send(1, "last") // compaction leaves the newest batch alone
		s.Kafka.Cluster().Compact()

		ledger, cache = s.consume("ledger"), s.consume("cache", millrace.HandlerAllowGaps())
		cache.requireApplied([]string{"1", "2", "6"}, "ann", "bob")
		ledger.requireApplied([]string{"1", "2"}, "ann", "bob")
		require.Equal(t, 2, s.Count(waitingRows))

		s.replay()
		cache.requireApplied([]string{"1", "2", "6"}, "ann", "bob")
		ledger.requireApplied(rig.Numbers(1, 6), "ann", "bob")
		s.requireNothingHeld()
	})
}

func forgetful(cfg *millrace.Config) { cfg.Inbox.Retention = 2 * time.Second }

func TestAReplayOlderThanTheInboxsMemoryIsPassedOver(t *testing.T) {
	inOneWay(t, handle, func(_ *testing.T, s *scene) {
		s.createTopic(nil)
		s.send(3, "ann", "bob")
		ledger := s.consume("ledger").awaitEnd()
		s.AwaitCount(0, "millrace_inbox")
		s.AwaitCount(0, "millrace_marks")
		s.send(1, "ann")
		s.replay()
		s.send(1, "ann", "bob")
		ledger.requireApplied(rig.Numbers(1, 5), "ann")
		ledger.requireApplied(rig.Numbers(1, 4), "bob")
		s.requireNothingHeld()
	}, forgetful)
}

func TestAnIdleKeysPositionGoesWithRetentionAndAWaitingOnesStays(t *testing.T) {
	inOneWay(t, handle, func(t *testing.T, s *scene) {
		s.createTopic(nil)
		s.send(1, "ann")
		s.consume("ledger").awaitEnd().stop()
		s.send(1, "ann")
		s.expire()
		s.send(1, "ann", "idle")
		s.consume("ledger").awaitEnd().stop()

		forgetful(&s.Config)
		s.Exec("UPDATE millrace_marks SET busy_until = " + rig.TimeIn(-time.Hour))
		ledger := s.consume("ledger")
		s.AwaitCount(1, "millrace_marks")
		s.AwaitCount(1, "millrace_inbox")
		require.Equal(t, 1, s.Count(waitingRows))
		s.replay()
		ledger.requireApplied(rig.Numbers(1, 3), "ann")
		ledger.requireApplied([]string{"1"}, "idle")
		s.requireNothingHeld()
	})
}

func TestAnErasedKeyBeginsAgainAndIsCheckedFromItsFirstEvent(t *testing.T) {
	inOneWay(t, handle, func(t *testing.T, s *scene) {
		s.createTopic(nil)
		s.send(3, "ann", "bob")
		s.consume("ledger").awaitEnd().stop()
		// The consumer keeps its positions, as one in another service does until the key is erased there too.
		s.Exec("CREATE TABLE kept AS SELECT * FROM millrace_marks")
		for _, key := range []string{"ann", "bob"} {
			_, err := s.Operator().Erase(t.Context(), erasestore.Erasure{Key: key})
			require.NoError(t, err)
		}
		require.Zero(t, s.Count("millrace_marks"))
		s.Exec("INSERT INTO millrace_marks SELECT * FROM kept")
		s.send(1, "bob")
		s.expire()
		s.send(2, "ann", "bob")

		ledger := s.consume("ledger")
		ledger.requireApplied(rig.Numbers(1, 5), "ann")
		_, err := s.Operator().Acknowledge(t.Context(), ledger.subscription())
		require.NoError(t, err)
		ledger.requireApplied(rig.Numbers(1, 3), "bob")
		s.replay()
		ledger.requireApplied(rig.Numbers(1, 6), "bob")
		s.requireNothingHeld()
	})
}

func TestAReplayOfEventsWithNoKeyIsPassedOverBeforeTheChosenStart(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Kafka.CreateTopic("notes", 1, nil))
		note := func(value string) {
			r.Publish(millrace.Event{Topic: "notes", Type: "Noted", Payload: []byte(value)})
			r.AwaitCount(0, rig.PendingRows)
		}
		r.Start()
		note("old")
		newcomer := r.Replica()
		require.NoError(t, newcomer.Handle("newcomer", "notes", rig.Apply, millrace.HandlerStartAtNewest()))
		newcomer.Start()
		r.AwaitCount(1, "millrace_positions")
		_, err := outboxstore.ReplaySent(t.Context(), r.Operator().Store, outboxstore.Replay{})
		require.NoError(t, err)
		r.AwaitCount(0, rig.PendingRows)
		note("new")
		r.AwaitCount(1, "effects WHERE value = 'new'")
		require.Equal(t, []string{"new"}, r.Effects(""))
	})
}
