package forward_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	erasestore "github.com/millrace/millrace/internal/store/erase"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const keysPerGroup = 40

// roundPause bounds the backlog that a test makes while it waits for a forwarder.
const roundPause = 250 * time.Millisecond

// round has an event for each key of each group.
func round(r rig.LogRig, value int, groups ...string) (events []millrace.Event) {
	for _, group := range groups {
		for i := range keysPerGroup {
			events = append(events, millrace.Event{Topic: r.Topic, Key: fmt.Sprint(group, i), Type: "T", Payload: fmt.Append(nil, value)})
		}
	}
	return events
}

func sendRound(r rig.LogRig, value int, groups ...string) {
	r.Publish(round(r, value, groups...)...)
	r.AwaitCount(0, rig.PendingRows)
}

// addPartitions returns once the broker tells of four.
func addPartitions(r rig.LogRig) {
	kafkatest.AddPartitions(r.T, r.Brokers, r.Topic, 4)
	r.Await("the new partitions", func() bool {
		_, err := kafkatest.Leader(r.Brokers, r.Topic, 3)
		return err == nil
	})
}

// partitionsOf lists the partitions that hold a group's records. It fails if a key is in two.
func partitionsOf(r rig.LogRig, group string) []int32 {
	byKey := map[string]int32{}
	for _, record := range kafkatest.Records(r.T, r.Brokers, r.Topic) {
		if key := string(record.Key); strings.HasPrefix(key, group) {
			if known, seen := byKey[key]; seen {
				require.Equal(r.T, known, record.Partition, "%s has moved", key)
			}
			byKey[key] = record.Partition
		}
	}
	return slices.Compact(slices.Sorted(maps.Values(byKey)))
}

func TestAnAggregateKeepsItsPartitionWhenPartitionsAreAdded(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		r.Start()
		sendRound(r, 1, "old")
		addPartitions(r)
		sendRound(r, 2, "old", "between")

		// The first forwarder still counts one partition, and this one counts four.
		stop := r.Replica().Start()
		value := 2
		r.Await("the new count", func() bool {
			time.Sleep(roundPause)
			value++
			sendRound(r, value, "old", "between")
			return r.Count("millrace_topics WHERE placement LIKE '%\"partitions\":4%'") == 1
		})
		for range 3 {
			value++
			r.Publish(round(r, value, "old", "between", "new")...)
		}
		r.AwaitCount(0, rig.PendingRows)
		stop()
		value++
		sendRound(r, value, "old", "between", "new")
		require.Equal(t, []int32{0}, partitionsOf(r, "old"))
		require.NotEmpty(t, partitionsOf(r, "between"))
		require.Equal(t, []int32{0, 1, 2, 3}, partitionsOf(r, "new"))

		r.Consume()
		// A busy machine applies thousands of events slowly, so each step gets a wait of its own.
		sent := r.Count("millrace_outbox")
		for applied := 0; applied < sent; applied += 5 * keysPerGroup {
			r.AwaitAtLeast(applied, "effects")
		}
		r.AwaitCount(sent, "effects")
		for i := range keysPerGroup {
			require.Equal(t, rig.Numbers(1, value), r.Effects(fmt.Sprint("old", i)))
			require.Equal(t, rig.Numbers(value-3, value), r.Effects(fmt.Sprint("new", i)))
		}
	})
}

func TestATopicThatOnlyAnOlderBuildSentToIsPlacedWithNoNewEvent(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		stop := r.Replica().Start()
		sendRound(r, 1, "old")
		stop()
		r.Exec("DELETE FROM millrace_topics")
		stop = r.Replica().Start()
		r.AwaitCount(1, "millrace_topics")
		stop()
		addPartitions(r)
		r.Start()
		sendRound(r, 2, "old")
		require.Equal(t, []int32{0}, partitionsOf(r, "old"))
	})
}

// grown is a topic whose group "old" was sent before it got four partitions. A forwarder knows that, and runs until stop.
func grown(r rig.LogRig) (stop func()) {
	stop = r.Replica().Start()
	sendRound(r, 1, "old")
	stop()
	addPartitions(r)
	stop = r.Replica().Start()
	sendRound(r, 2, "old")
	return stop
}

func partitionsWithValue(r rig.LogRig, value int) (partitions []int32) {
	for _, record := range kafkatest.Records(r.T, r.Brokers, r.Topic) {
		if string(record.Value) == fmt.Sprint(value) {
			partitions = append(partitions, record.Partition)
		}
	}
	return slices.Compact(partitions)
}

func TestKeylessEventsAndErasedKeysUseAddedPartitions(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		grown(r)
		r.Publish(slices.Repeat([]millrace.Event{{Topic: r.Topic, Type: "T", Payload: []byte("3")}}, 200)...)
		operator := r.Operator()
		for _, e := range round(r, 0, "old") {
			_, err := erasestore.Erase(t.Context(), operator.Store, erasestore.Erasure{Key: e.Key})
			require.NoError(t, err)
		}
		sendRound(r, 4, "old")
		require.Len(t, partitionsWithValue(r, 3), 4)
		require.Len(t, partitionsWithValue(r, 4), 4)
	})
}

func TestATopicThatIsMadeAgainPlacesItsAggregatesAnew(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		grown(r)()
		kafkatest.DeleteTopic(t, r.Brokers, r.Topic)
		require.NoError(t, kafkatest.CreateTopic(t.Context(), r.Brokers, r.Topic, 4, nil))
		r.Start()
		sendRound(r, 3, "old")
		require.Len(t, partitionsOf(r, "old"), 4)
	})
}

func TestSpreadingMovesOldAggregatesAndADryRunDoesNot(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		grown(r)
		sendRound(r, 2, "new")
		operator := r.Operator()
		operator.Config.Kafka.Brokers = r.Brokers
		for value, step := range []struct {
			dryRun                 bool
			aggregates, partitions int
		}{{true, keysPerGroup, 1}, {false, keysPerGroup, 4}, {false, 0, 4}} {
			report, err := operator.Spread(t.Context(), r.Topic, step.dryRun)
			require.NoError(t, err)
			require.EqualValues(t, step.aggregates, report.Aggregates)
			sendRound(r, 3+value, "old")
			require.Len(t, partitionsWithValue(r, 3+value), step.partitions)
		}
	})
}
