package restore_test

import (
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// loseTail handles 100 records, has the log go back to the first 50 and grow to 250, and then starts the consumer again.
func loseTail(t *testing.T, brokers []string, remember func(topic string) (goBack func())) {
	t.Helper()
	r := rig.OnOneLog(rig.New(t, dbtest.Postgres(t), func(cfg *millrace.Config) { cfg.Kafka.Brokers = brokers }))
	r.Write(1, 50)
	goBack := remember(r.Topic)
	r.Write(51, 100)
	r.ConsumeThrough(100)

	goBack()
	r.Await("a leader", func() bool { return len(kafkatest.Records(t, brokers, r.Topic)) == 50 })
	r.Write(101, 300)
	r.Consume()

	requireApplied(r, 1, 300)
	require.Equal(t, map[string]int{"topic_replaced": 0}, r.Warnings())
}

func TestALogThatLosesItsTailAndGrowsAgainIsReadWhole(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		first := kafkatest.Fake(t, broker.Options{Dir: dir})
		loseTail(t, first.Addrs(), func(string) func() {
			older := t.TempDir()
			require.NoError(t, os.CopyFS(older, os.DirFS(dir)))
			return func() {
				first.Close()
				kafkatest.Fake(t, broker.Options{Dir: older, Port: int(netip.MustParseAddrPort(first.Addrs()[0]).Port())})
			}
		})
	})
	t.Run("apache", func(t *testing.T) {
		t.Parallel()
		cluster, err := kafkatest.StartCluster(t.Context(), kafkatest.ClusterOptions{})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
		loseTail(t, cluster.Addrs(), func(topic string) func() {
			segment := filepath.Join(cluster.DataDir(0), topic+"-0", "00000000000000000000.log")
			before, err := os.Stat(segment)
			require.NoError(t, err)
			return func() {
				cluster.Kill(0)
				require.NoError(t, os.Truncate(segment, before.Size()))
				require.NoError(t, cluster.Start(t.Context(), 0))
			}
		})
	})
}

// The group's coordinator stays up, so nothing but the change of leader tells the session.
func TestANewLeaderWithAnotherTailIsNoticedWithinASession(t *testing.T) {
	for name, last := range map[string]int{"longer": 40, "as long": 30} {
		t.Run(name, func(t *testing.T) {
			r := rig.OnOneLog(rig.OnPostgres(t))
			successor := kafkatest.Fake(t, broker.Options{})
			require.NoError(t, successor.CreateTopic(r.Topic, 1, nil))
			other := r
			other.Brokers = successor.Addrs()
			r.Write(1, 20)
			other.Write(1, 10)
			other.Write(21, last)
			r.Consume()
			awaitSaved(r, 20)

			handOver(t, r.Kafka, successor)

			requireApplied(r, 1, last)
			require.Equal(t, map[string]int{"topic_replaced": 0}, r.Warnings())
		})
	}
}

func TestAChangeOfLeaderThatLosesNothingEndsNoSession(t *testing.T) {
	r := rig.OnOneLog(rig.OnPostgres(t))
	r.Write(1, 20)
	r.Consume()
	awaitSaved(r, 20)

	refused := make(chan struct{})
	r.Kafka.Cluster().ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		close(refused)
		return notLeader(request.(*kmsg.FetchRequest)), nil, true
	})
	rig.Receive(t, refused)
	r.Write(21, 30)

	awaitSaved(r, 30)
	require.Equal(t, 1, r.Count("millrace_positions WHERE epoch = 1"))
	require.Empty(t, r.Warnings())
}

func TestCompactionAndAnOlderBuildAreNotTakenForALostTail(t *testing.T) {
	t.Run("the last record is compacted away", func(t *testing.T) {
		base := rig.OnPostgres(t)
		r := rig.LogRig{Rig: base, Brokers: base.Config.Kafka.Brokers, Topic: "balances", Group: "ledger:balances"}
		require.NoError(t, r.Kafka.CreateTopic(r.Topic, 1, map[string]string{"cleanup.policy": "compact"}))
		kept := r.Records(0, 0)[0] // so that the log's start stays where it is
		kept.Key = sarama.StringEncoder("b")
		send(r, kept)
		r.Write(1, 10)
		r.ConsumeThrough(10)
		r.Write(11, 11)
		r.Write(12, 12)
		r.Kafka.Cluster().Compact()
		require.GreaterOrEqual(t, kafkatest.Records(t, r.Brokers, r.Topic)[1].Offset, int64(11))

		r.ConsumeThrough(12)

		require.NotContains(t, r.Warnings(), "topic_replaced")
	})
	t.Run("a build that keeps no fingerprint has moved the position", func(t *testing.T) {
		r := rig.OnOneLog(rig.OnPostgres(t))
		r.Write(1, 10)
		r.ConsumeThrough(10)
		r.Write(11, 20)
		r.Exec("UPDATE millrace_positions SET epoch = epoch + 1, next_offset = 15, log_end = 20")
		kafkatest.SetOffset(t, r.Brokers, r.Group, r.Topic, 0, 15)

		r.ConsumeThrough(20)

		require.Equal(t, slices.Concat(rig.Numbers(1, 10), rig.Numbers(16, 20)), r.Effects("a"))
		require.Empty(t, r.Warnings())
	})
}

// handOver has a broker refuse one fetch, as a deposed leader does, and from then on serve another's logs.
func handOver(t *testing.T, from, to *broker.Broker) {
	t.Helper()
	var deposed atomic.Bool
	from.Cluster().Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		fetch, isFetch := request.(*kmsg.FetchRequest)
		if !isFetch && (request.Key() != int16(kmsg.ListOffsets) || !deposed.Load()) {
			return nil, nil, false
		}
		from.Cluster().KeepControl()
		if !deposed.Swap(true) {
			return notLeader(fetch), nil, true
		}
		response, err := relay(to.Addrs()[0], request)
		return response, err, true
	})
}

func notLeader(request *kmsg.FetchRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.FetchResponse)
	response.Topics = []kmsg.FetchResponseTopic{{
		Topic: request.Topics[0].Topic, Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: kerr.NotLeaderForPartition.Code}},
	}}
	return response
}

func relay(address string, request kmsg.Request) (kmsg.Response, error) {
	conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address)))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var size int32
	if _, err := conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, request, 1)); err != nil {
		return nil, err
	} else if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	answer, response, header := make([]byte, size), request.ResponseKind(), 4
	if _, err := io.ReadFull(conn, answer); err != nil {
		return nil, err
	} else if response.IsFlexible() {
		header++ // its empty list of tags
	}
	return response, response.ReadFrom(answer[header:])
}
