package doctor

import (
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
)

// The checks that one broker can show are tested through the command, in cmd/millrace.

func TestReplicationIsJudgedByTheWorstPartition(t *testing.T) {
	all := []int32{0, 1, 2}
	for inSync, want := range map[int]Level{3: OK, 2: Warning, 1: Failure} {
		partitions := []*sarama.PartitionMetadata{{Replicas: all, Isr: all[:inSync]}, {Replicas: all, Isr: all}}
		require.Equal(t, want, replication(partitions, 2).Level, "%d in sync", inSync)
	}
}

func TestAPartitionWithoutALeaderFails(t *testing.T) {
	f := leaders([]*sarama.PartitionMetadata{{ID: 0, Leader: 0}, {ID: 1, Leader: -1}})
	require.Equal(t, Failure, f.Level)
	require.Contains(t, f.Detail, "partition 1")
}
