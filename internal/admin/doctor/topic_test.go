package doctor

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging/kafka"
)

// The checks that one broker can show are tested through the command, in cmd/millrace.

func TestReplicationIsJudgedByTheWorstPartition(t *testing.T) {
	for inSync, want := range map[int]Level{3: OK, 2: Warning, 1: Failure} {
		partitions := []kafka.Partition{{Replicas: 3, InSync: inSync}, {Replicas: 3, InSync: 3}}
		require.Equal(t, want, replication(partitions, 2).Level, "%d in sync", inSync)
	}
}

func TestAPartitionWithoutALeaderFails(t *testing.T) {
	f := leaders([]kafka.Partition{{ID: 0, HasLeader: true}, {ID: 1}})
	require.Equal(t, Failure, f.Level)
	require.Contains(t, f.Detail, "partition 1")
}

func TestTheInboxMustOutlastTheTopicItsSegmentAndOurOwnReplay(t *testing.T) {
	day := (24 * time.Hour).Milliseconds()
	for name, c := range map[string]struct {
		retention, segment int64
		sent               bool
		want               Level
	}{
		"Kafka's defaults":       {7 * day, segmentMillis(&settings{}), true, OK},
		"just within":            {23*day - 1, 7 * day, false, OK},
		"over by the segment":    {23 * day, 7 * day, false, Warning},
		"over by a replay":       {16 * day, 7 * day, true, Warning},
		"no retention":           {-1, day, false, Warning},
		"a segment never closed": {day, math.MaxInt64, true, Warning},
	} {
		f := Doctor{Config: config.Default()}.inboxRetention(c.retention, c.segment, "delete", use{sent: c.sent, consumed: true})
		require.Equal(t, c.want, f.Level, "%s: %s", name, f.Detail)
	}
}
