package broker_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func connect(t *testing.T, b *broker.Broker) *sarama.Broker {
	t.Helper()
	config := sarama.NewConfig()
	config.ApiVersionsRequest = false
	conn := sarama.NewBroker(b.Addrs()[0])
	require.NoError(t, conn.Open(config))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func join(conn *sarama.Broker, group, member string, session time.Duration) (*sarama.JoinGroupResponse, error) {
	request := &sarama.JoinGroupRequest{
		Version: 1, GroupId: group, MemberId: member, ProtocolType: "test",
		SessionTimeout: int32(session.Milliseconds()), RebalanceTimeout: int32((2 * patience).Milliseconds()),
	}
	request.AddGroupProtocol("any", nil)
	return conn.JoinGroup(request)
}

// lead joins a group and ends its rebalance, as a member that outlives the test.
func lead(t *testing.T, conn *sarama.Broker, group, member string) *sarama.JoinGroupResponse {
	t.Helper()
	joined, err := join(conn, group, member, 2*patience)
	require.NoError(t, err)
	require.Equal(t, sarama.ErrNoError, joined.Err)
	_, err = conn.SyncGroup(&sarama.SyncGroupRequest{GroupId: group, MemberId: joined.MemberId, GenerationId: joined.GenerationId})
	require.NoError(t, err)
	return joined
}

func awaitMembers(t *testing.T, conn *sarama.Broker, group string, want int) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		described, err := conn.DescribeGroups(&sarama.DescribeGroupsRequest{Groups: []string{group}})
		require.NoError(t, err)
		require.Len(t, described.Groups[0].Members, want)
	}, patience, 5*time.Millisecond)
}

func TestAMemberThatDiesWhileItJoinsExpires(t *testing.T) {
	// Left to itself, kfake keeps such a member one time in two.
	const groups = 16
	b := kafkatest.Fake(t, broker.Options{})
	var leaders []string
	conn := connect(t, b)
	for i := range groups {
		group, doomed := strconv.Itoa(i), connect(t, b)
		leaders = append(leaders, lead(t, conn, group, "").MemberId)
		go func() { _, _ = join(doomed, group, "", 200*time.Millisecond) }()
		awaitMembers(t, conn, group, 2)
	}

	b.Stop()
	require.NoError(t, b.Resume())
	conn = connect(t, b)
	for i, leader := range leaders {
		require.Len(t, lead(t, conn, strconv.Itoa(i), leader).Members, 2)
	}
	for i := range groups {
		awaitMembers(t, conn, strconv.Itoa(i), 1)
	}
}
