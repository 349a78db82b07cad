package inbox_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// repetitiveJSON is 100 kB that zstd makes over a thousand times smaller.
var repetitiveJSON = "[" + strings.Repeat(`{"state":"approved"},`, 4761) + "{}]"

// tenfoldText is 100 kB that zstd makes about ten times smaller.
func tenfoldText() string {
	noise := make([]byte, 10_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // never fails
	return strings.Repeat(string(noise), 10)
}

// writeBatches gives each of the partitions so many record batches, of size records each.
func writeBatches(t *testing.T, brokers []string, topic string, codec sarama.CompressionCodec, value string, batches, size int, partitions ...int32) {
	t.Helper()
	client, err := sarama.NewClient(brokers, sarama.NewConfig())
	require.NoError(t, err)
	defer client.Close()
	payload := []byte(value)
	for _, partition := range partitions {
		batch := &sarama.RecordBatch{Version: 2, Codec: codec, CompressionLevel: sarama.CompressionLevelDefault, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1}
		for i := range size {
			batch.LastOffsetDelta = int32(i)
			batch.Records = append(batch.Records, &sarama.Record{OffsetDelta: int64(i), Key: fmt.Append(nil, partition), Value: payload})
		}
		leader, err := client.Leader(topic, partition)
		require.NoError(t, err)
		request := &sarama.ProduceRequest{Version: 7, RequiredAcks: sarama.WaitForAll, Timeout: 30_000}
		request.AddBatch(topic, partition, batch)
		for range batches {
			response, err := leader.Produce(request)
			require.NoError(t, err)
			require.Equal(t, sarama.ErrNoError, response.GetBlock(topic, partition).Err)
		}
	}
}

func firstPartitions(n int32) (partitions []int32) {
	for partition := range n {
		partitions = append(partitions, partition)
	}
	return partitions
}

func liveHeapMiB() int64 {
	runtime.GC()
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64() >> 20)
}

// requireHeapRestsBetween judges by how many MiB the live heap has risen, once it grows no more.
// On the way it may be higher by least, since the broker shares this process and copies what it sends.
func requireHeapRestsBetween(r *rig.Rig, before, least, bound int64) {
	r.T.Helper()
	var peak, rest, still int64
	defer func() { r.T.Logf("live heap rose by %d MiB at most, and rests at %d", peak, rest) }()
	r.Await("the heap to stop growing", func() bool {
		rest = liveHeapMiB() - before
		if still++; rest > peak || rest < least {
			still = 0
		}
		peak = max(peak, rest)
		return still == 30
	})
	require.Less(r.T, rest, bound, "MiB of live heap, which the collector lets double")
	require.Less(r.T, peak, bound+least, "MiB of live heap at its peak")
}

func hang(ctx context.Context, _ *millrace.Tx, _ millrace.Event) error {
	<-ctx.Done()
	return ctx.Err()
}

// The heap is the whole process's, so this test measures before the package's parallel tests begin.
func TestABacklogOnAHundredPartitionsTakesBoundedMemory(t *testing.T) {
	for name, c := range map[string]struct {
		codec         sarama.CompressionCodec
		batches, size int
	}{
		"uncompressed":       {sarama.CompressionNone, 4, 5},
		"compressed tenfold": {sarama.CompressionZSTD, 30, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, dbtest.Postgres(t), func(cfg *millrace.Config) { cfg.Inbox.Timeout = rig.Patience })
			require.NoError(t, r.Kafka.CreateTopic("documents", 100, nil))
			writeBatches(t, r.Config.Kafka.Brokers, "documents", c.codec, tenfoldText(), c.batches, c.size, firstPartitions(100)...)
			require.NoError(t, r.Handle("ledger", "documents", hang))
			before := liveHeapMiB()

			r.Start()

			// The handlers' queues alone take 32 MiB.
			requireHeapRestsBetween(r, before, 32, 128)
		})
	}
}

func TestABatchLargerThanEveryBoundArrivesWholeBesideAStuckPartition(t *testing.T) {
	const size = 600 // 60 MB
	r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Inbox.Timeout = rig.Patience })
	writeBatches(t, r.Config.Kafka.Brokers, rig.Loans, sarama.CompressionZSTD, repetitiveJSON, 1, size, 0)
	var stuck atomic.Bool
	var handled atomic.Int64
	r.HandleLoans(func(ctx context.Context, _ *millrace.Tx, e millrace.Event) error {
		if e.Key == "0" {
			stuck.Store(true)
			<-ctx.Done()
			return ctx.Err()
		}
		handled.Add(1)
		return nil
	})
	r.Start()
	r.Await("the first partition to stick", stuck.Load)

	writeBatches(t, r.Config.Kafka.Brokers, rig.Loans, sarama.CompressionZSTD, repetitiveJSON, 1, size, 1)

	r.AwaitCount(1, fmt.Sprint("millrace_positions WHERE next_offset = ", size))
	require.EqualValues(t, size, handled.Load())
	require.NotContains(t, r.AdminPage("/metrics"), `outcome="duplicate"`)
}

func TestSmallEventsAreFetchedManyBatchesAtATime(t *testing.T) {
	const partitions, batches, size = 12, 100, 20
	for _, codec := range []sarama.CompressionCodec{sarama.CompressionNone, sarama.CompressionZSTD} {
		t.Run(codec.String(), func(t *testing.T) {
			r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Inbox.Batch = 500 })
			require.NoError(t, r.Kafka.CreateTopic("ticks", partitions, nil))
			writeBatches(t, r.Config.Kafka.Brokers, "ticks", codec, strings.Repeat("x", 256), batches, size, firstPartitions(partitions)...)
			var fetches, handled atomic.Int64
			r.Kafka.Cluster().ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
				fetch, _ := request.(*kmsg.FetchRequest)
				if slices.ContainsFunc(fetch.Topics[0].Partitions, func(p kmsg.FetchRequestTopicPartition) bool { return p.FetchOffset < batches*size }) {
					fetches.Add(1)
				}
				return nil, nil, false
			})
			require.NoError(t, r.Handle("ledger", "ticks", func(context.Context, *millrace.Tx, millrace.Event) error {
				handled.Add(1)
				return nil
			}))

			r.Start()

			r.Await("every event", func() bool { return handled.Load() >= partitions*batches*size })
			t.Logf("%d fetches", fetches.Load())
			require.Less(t, fetches.Load(), int64(partitions*batches/5))
		})
	}
}

func TestAbortedRecordsAreLeftOutThoughATransactionSpansManyFetches(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		producer := r.Producer(r.Topic)
		defer producer.Close()
		for i, finish := range []func() error{producer.AbortTxn, producer.CommitTxn, producer.AbortTxn} {
			require.NoError(t, producer.BeginTxn())
			for _, record := range r.Records(6*i+1, 6*i+5) {
				record.Headers = append(record.Headers, sarama.RecordHeader{Key: []byte("padding"), Value: make([]byte, 50_000)})
				_, _, err := producer.SendMessage(record)
				require.NoError(t, err)
			}
			r.Write(6*i+6, 6*i+6) // in no transaction
			require.NoError(t, finish())
		}
		r.Await("all markers", func() bool { return r.End() == 21 })

		r.ConsumeThrough(18)

		require.Equal(t, append(rig.Numbers(6, 12), "18"), r.Effects("a"))
	})
}

func TestFetchesAreSizedByTheNumberOfPartitionsUnlessTheSizeIsSet(t *testing.T) {
	for name, c := range map[string]struct{ partitions, set, want int }{
		"one partition":   {partitions: 1, want: 1 << 20},
		"many partitions": {partitions: 64, want: 88 << 10},
		"set":             {partitions: 64, set: 300_000, want: 300_000},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Kafka.FetchBytes = c.set })
			require.NoError(t, r.Kafka.CreateTopic("ticks", c.partitions, nil))
			asked := make(chan int32, 1)
			r.Kafka.Cluster().ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
				r.Kafka.Cluster().DropControl()
				fetch, _ := request.(*kmsg.FetchRequest)
				asked <- fetch.Topics[0].Partitions[0].PartitionMaxBytes
				return nil, nil, false
			})
			require.NoError(t, r.Handle("ledger", "ticks", rig.Apply))

			r.Start()

			require.EqualValues(t, c.want, rig.Receive(t, asked))
		})
	}
}

// deeds is a topic on three brokers, of which each holds the only copy of the partition with its number.
const deeds = "deeds"

// consumedOnThreeBrokers returns a stopped consumer that has handled one record of each partition of deeds.
// Each has three more.
func consumedOnThreeBrokers(t *testing.T) (*rig.Rig, *kafkatest.Cluster) {
	t.Helper()
	t.Parallel()
	cluster, err := kafkatest.StartCluster(t.Context(), kafkatest.ClusterOptions{Nodes: 3, Proxied: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Close()) })
	brokers := cluster.Addrs()
	admin, err := sarama.NewClusterAdmin(brokers, sarama.NewConfig())
	require.NoError(t, err)
	defer admin.Close()
	one := "1"
	require.NoError(t, admin.CreateTopic(deeds, &sarama.TopicDetail{
		NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: map[int32][]int32{0: {0}, 1: {1}, 2: {2}},
		ConfigEntries: map[string]*string{"min.insync.replicas": &one},
	}, false))
	r := rig.New(t, dbtest.Postgres(t), rig.QuickAlarms, func(cfg *millrace.Config) {
		cfg.Kafka.Brokers, cfg.Kafka.SessionTimeout = cluster.ProxiedAddrs(), 6*time.Second
	})
	for partition := range int32(3) {
		r.Await("a leader", func() bool { return hasLeader(brokers, deeds, partition) })
	}
	writeBatches(t, brokers, deeds, sarama.CompressionNone, "x", 1, 1, 0, 1, 2)
	require.NoError(t, r.Handle("ledger", deeds, rig.Apply))
	stop := r.Start()
	r.AwaitCount(3, "millrace_positions WHERE next_offset = 1")
	stop()
	writeBatches(t, brokers, deeds, sarama.CompressionNone, "x", 1, 3, 0, 1, 2)
	r = r.Replica()
	require.NoError(t, r.Handle("ledger", deeds, rig.Apply))
	return r, cluster
}

func awaitAlarm(r *rig.Rig, cause string) {
	r.T.Helper()
	r.AwaitWarning("stalled", true)
	r.Await("an alarm that says "+cause, func() bool { return strings.Contains(r.AdminPage("/api/status"), cause) })
}

func TestAPartitionWithNoLeaderHoldsUpTheJoinWithAnAlarmThatNamesIt(t *testing.T) {
	const lost = 2
	r, cluster := consumedOnThreeBrokers(t)
	kafkatest.DeleteRecords(t, cluster.Addrs(), deeds, lost, 2)
	require.NoError(t, cluster.Stop(t.Context(), lost))

	r.Start()

	awaitAlarm(r, "partition 2 has no leader")

	require.NoError(t, cluster.Start(t.Context(), lost))

	r.AwaitCount(3+6+2, "effects")
	r.AwaitWarning("stalled", false)
	require.Equal(t, map[string]int{"records_dropped": 1}, r.Warnings())
}

func TestASilentLeaderHoldsUpOnlyItsOwnPartition(t *testing.T) {
	r, cluster := consumedOnThreeBrokers(t)
	client, err := sarama.NewClient(cluster.Addrs(), sarama.NewConfig())
	require.NoError(t, err)
	defer client.Close()
	coordinator, err := client.Coordinator("ledger:" + deeds)
	require.NoError(t, err)
	silent := int(coordinator.ID()+1) % 3
	cluster.Proxy(silent).Silence(true)

	r.Start()

	r.AwaitCount(2, "millrace_positions WHERE next_offset = 4")
	awaitAlarm(r, fmt.Sprintf("the leader of partition %d does not answer", silent))
	require.Equal(t, 3+6, r.Count("effects"))

	cluster.Proxy(silent).Silence(false)

	r.AwaitCount(3+9, "effects")
	r.AwaitWarning("stalled", false)
}

func TestAPartitionThatCannotStartCausesNoRebalanceUntilItCan(t *testing.T) {
	r := rig.OnPostgres(t, rig.QuickAlarms)
	writeBatches(t, r.Config.Kafka.Brokers, rig.Loans, sarama.CompressionNone, "x", 1, 3, 0, 1, 2, 3)
	broken := r.Kafka.Cluster().Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: rig.Loans, Partitions: []int32{2}, Err: kerr.KafkaStorageError, Count: -1})
	r.HandleLoans(rig.Apply)

	r.Start()

	r.AwaitCount(3, "millrace_positions WHERE next_offset = 3")
	awaitAlarm(r, "partition 2")
	require.Equal(t, 3, r.Count("millrace_positions WHERE epoch = 1"))

	broken.Remove()

	r.AwaitCount(12, "effects")
	r.AwaitWarning("stalled", false)
}

func hasLeader(brokers []string, topic string, partition int32) bool {
	client, err := sarama.NewClient(brokers, sarama.NewConfig())
	if err != nil {
		return false
	}
	defer client.Close()
	_, err = client.GetOffset(topic, partition, sarama.OffsetNewest)
	return err == nil
}
