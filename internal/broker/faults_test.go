package broker_test

import (
	"net"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func startWithTopic(t *testing.T) (b *broker.Broker, send func(string) error) {
	t.Helper()
	b = kafkatest.Fake(t, broker.Options{})
	require.NoError(t, b.CreateTopic(topic, 1, nil))
	return b, newSender(t, b.Addrs())
}

// sendMany returns the values that were acknowledged. All others must fail with want.
func sendMany(t *testing.T, send func(string) error, count int, want error) (acknowledged []string) {
	t.Helper()
	for i := range count {
		if err := send(strconv.Itoa(i)); err != nil {
			require.ErrorIs(t, err, want)
		} else {
			acknowledged = append(acknowledged, strconv.Itoa(i))
		}
	}
	return acknowledged
}

func TestRefuseRejectsItsFractionAndReplaysFromItsSeed(t *testing.T) {
	b, send := startWithTopic(t)
	b.Refuse(0.7, 1)
	acknowledged := sendMany(t, send, 300, sarama.ErrNotEnoughReplicas)
	require.InDelta(t, 90, len(acknowledged), 20)
	require.Equal(t, acknowledged, values(t, b.Addrs()))
	require.Equal(t, broker.Faults{Refused: 300 - len(acknowledged)}, b.Faults())

	b.Refuse(0.7, 1)
	require.Equal(t, acknowledged, sendMany(t, send, 300, sarama.ErrNotEnoughReplicas))
	b.Refuse(0, 0)
	require.Len(t, sendMany(t, send, 10, nil), 10)
}

func TestLostAcknowledgementsStillAppend(t *testing.T) {
	b, send := startWithTopic(t)
	b.LoseNextAck()
	require.Equal(t, []string{"1", "2"}, sendMany(t, send, 3, sarama.ErrRequestTimedOut))
	require.Equal(t, []string{"0", "1", "2"}, values(t, b.Addrs()))

	b.LoseAcks(0.5, 1)
	acknowledged := sendMany(t, send, 200, sarama.ErrRequestTimedOut)
	require.InDelta(t, 100, len(acknowledged), 20)
	require.Len(t, values(t, b.Addrs()), 203)
	require.Equal(t, broker.Faults{LostAcks: 201 - len(acknowledged)}, b.Faults())
}

func TestStopRefusesConnectionsAndResumeKeepsPortAndData(t *testing.T) {
	b, send := startWithTopic(t)
	addrs := b.Addrs()
	require.NoError(t, send("before"))

	b.Stop()
	require.Error(t, send("during"))
	_, err := net.Dial("tcp", addrs[0])
	require.ErrorIs(t, err, syscall.ECONNREFUSED)
	require.Positive(t, b.Faults().Dropped)

	require.NoError(t, b.Resume())
	require.NoError(t, newSender(t, addrs)("after"))
	require.Equal(t, []string{"before", "after"}, values(t, addrs))
}

func TestSilenceHoldsRepliesUntilItEnds(t *testing.T) {
	b, send := startWithTopic(t)
	require.NoError(t, send("before"))

	b.Silence(true)
	answered := make(chan error, 1)
	go func() { answered <- send("during") }()
	require.Eventually(t, func() bool { return b.Faults().Silenced > 0 }, patience, time.Millisecond)
	require.Never(t, func() bool { return len(answered) > 0 }, 50*time.Millisecond, time.Millisecond)

	b.Silence(false)
	require.NoError(t, <-answered)
}

func TestDelayIsALowerBoundOnEachReply(t *testing.T) {
	const delay = 50 * time.Millisecond
	b, send := startWithTopic(t)
	require.NoError(t, send("before"))

	b.Delay(delay)
	began := time.Now()
	require.NoError(t, send("during"))
	require.GreaterOrEqual(t, time.Since(began), delay)
	require.Equal(t, broker.Faults{Delayed: 1}, b.Faults())
}
