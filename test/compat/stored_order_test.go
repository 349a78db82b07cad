package compat_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/messaging/kafka"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// Since schema 9, a stored database also holds an event that waits for a missing one, in a topic that grew from one partition to four.

const (
	balances     = "balances"
	gappedKey    = "balance-old-0"
	keysPerGroup = 12
	heldRows     = "millrace_parked WHERE hold = 'gap'"

	// The rows of the other stored work.
	loanEffects = "effects WHERE aggregate NOT LIKE 'balance-%'"
	parkedLoans = "millrace_parked WHERE topic = 'loans'"
)

func balance(key, value string) millrace.Event {
	return millrace.Event{ID: key + "/" + value, Topic: balances, Key: key, Type: "Changed", Payload: []byte(value)}
}

// round has one event for each key of a group: "old" ones began before the topic grew, and "new" ones after.
func round(group, value string) (events []millrace.Event) {
	for i := range keysPerGroup {
		events = append(events, balance(fmt.Sprintf("balance-%s-%d", group, i), value))
	}
	return events
}

// startAuditor starts a replica that forwards, and consumes the balances.
func startAuditor(r *rig.Rig) (stop func()) {
	r = r.Replica()
	require.NoError(r.T, r.Handle("auditor", balances, rig.Apply))
	return r.Start()
}

// leaveAGapInAGrownTopic sends all that is pending, so it comes before the other work.
func leaveAGapInAGrownTopic(r *rig.Rig) {
	require.NoError(r.T, r.Kafka.CreateTopic(balances, 1, nil))
	stop := startAuditor(r)
	r.Publish(round("old", "1")...)
	r.AwaitCount(keysPerGroup, "effects")
	r.PublishLost(balance(gappedKey, "lost"))
	r.Publish(balance(gappedKey, "waiting"))
	r.AwaitCount(1, heldRows)
	r.AwaitCount(0, rig.PendingRows)
	stop()

	kafkatest.AddPartitions(r.T, r.Kafka.Addrs(), balances, 4)
	stop = startAuditor(r)
	r.Publish(balance("balance-between", "1")) // a forwarder notices new partitions when it sends
	r.AwaitCount(1, `millrace_topics WHERE placement LIKE '%"partitions":4%'`)
	r.Publish(round("new", "1")...)
	r.AwaitCount(2*keysPerGroup+1, "effects")
	r.AwaitCount(0, rig.PendingRows)
	stop()
}

// recreateBalances makes the grown topic, and puts its id in the stored placement. With another id, every key would be placed anew.
func recreateBalances(r *rig.Rig) {
	require.NoError(r.T, r.Kafka.CreateTopic(balances, 4, nil))
	layout, err := kafka.NewCluster(r.Config.Service, r.Config.Kafka).Layout(r.T.Context(), balances, rig.Century)
	require.NoError(r.T, err)
	var stored outboxstore.Placement
	require.NoError(r.T, json.Unmarshal([]byte(r.Column("SELECT placement FROM millrace_topics WHERE topic = $1", balances)[0]), &stored))
	r.Exec("UPDATE millrace_topics SET placement = replace(placement, $1, $2)", stored.TopicID, layout.TopicID)
}

// partitionsOf lists the partitions that hold a group's records.
func partitionsOf(r *rig.Rig, group string) []int32 {
	used := map[int32]bool{}
	for _, record := range kafkatest.Records(r.T, r.Kafka.Addrs(), balances) {
		if strings.HasPrefix(string(record.Key), "balance-"+group) {
			used[record.Partition] = true
		}
	}
	return slices.Sorted(maps.Keys(used))
}

func closeTheGapInTheGrownTopic(t *testing.T, url string) {
	t.Helper()
	r := rig.Open(t, url, rig.KeepingEverything)
	require.NoError(t, r.Kafka.CreateTopic(reminders, 1, nil))
	recreateBalances(r)
	require.Equal(t, 1, r.Count(heldRows))
	startAuditor(r)
	r.Publish(append(round("old", "2"), round("new", "2")...)...)
	r.AwaitCount(2*keysPerGroup-1, "effects WHERE value = '2'")
	r.AwaitCount(2, heldRows)
	require.Equal(t, []string{"1"}, r.Effects(gappedKey))

	_, err := r.Operator().Replay(t.Context(), outboxstore.Replay{Topic: balances}, false)
	require.NoError(t, err)
	r.Publish(append(round("old", "3"), round("new", "3")...)...) // behind every repeat
	r.AwaitCount(2*keysPerGroup, "effects WHERE value = '3'")
	for _, e := range append(round("old", "")[1:], round("new", "")...) {
		require.Equal(t, rig.Numbers(1, 3), r.Effects(e.Key))
	}
	require.Equal(t, []string{"1", "lost", "waiting", "2", "3"}, r.Effects(gappedKey))
	r.AwaitCount(0, "millrace_parked WHERE topic = 'balances'")
	require.Equal(t, []int32{0}, partitionsOf(r, "old"))
	require.Equal(t, []int32{0, 1, 2, 3}, partitionsOf(r, "new"))
}
