package kafka

import (
	"context"
	"hash/crc32"
	"os"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

func readerOn(ctx context.Context, t *testing.T, cluster Cluster, consumer string) logReader {
	t.Helper()
	reader, err := Source{Kafka: cluster, Group: consumer}.openReader(ctx, inboxstore.Subscription{Consumer: consumer, Topic: "loans"})
	require.NoError(t, err)
	t.Cleanup(reader.close)
	return reader
}

func TestSubscriptionsShareOneClientUntilTheLastHasEnded(t *testing.T) {
	cluster, _ := embedded(t)
	ctx, end := context.WithCancel(t.Context())
	defer end()
	ledger, audit := readerOn(t.Context(), t, cluster, "ledger"), readerOn(ctx, t, cluster, "audit")
	require.Same(t, ledger.client, audit.client)

	ledger.close()
	_, err := audit.describe()
	require.NoError(t, err)

	end()
	require.Eventually(t, audit.client.Closed, patience, time.Millisecond)
	_, err = readerOn(t.Context(), t, cluster, "ledger").describe()
	require.NoError(t, err)
}

// emptiedBatch is what compaction leaves of a batch at offset 0. No broker can be made to write one on demand.
func emptiedBatch() []byte {
	const beforeLength, beforeChecksummed = 12, 21
	batch := kmsg.RecordBatch{Magic: 2}
	raw := batch.AppendTo(nil)
	batch.Length, batch.CRC = int32(len(raw)-beforeLength), int32(crc32.Checksum(raw[beforeChecksummed:], crc32.MakeTable(crc32.Castagnoli)))
	return batch.AppendTo(nil)
}

func TestLagIsFoundBehindBatchesThatCompactionEmptied(t *testing.T) {
	cluster, server := embedded(t)
	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes = true
	producer, err := sarama.NewSyncProducer(server.Addrs(), cfg)
	require.NoError(t, err)
	defer producer.Close()
	for _, second := range []int64{1000, 2000} {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: "loans", Timestamp: time.Unix(second, 0)})
		require.NoError(t, err)
	}
	server.Cluster().ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) { // once
		response, _ := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Topic: "loans", Partitions: []kmsg.FetchResponseTopicPartition{
			{HighWatermark: 2, LastStableOffset: 2, RecordBatches: emptiedBatch()},
		}}}
		return response, nil, true
	})
	gauge := sourceOn(t, cluster).Gauge(inboxstore.Subscription{Consumer: "ledger", Topic: "loans"})
	defer gauge.Close()

	lag, err := gauge.Measure(t.Context())

	require.NoError(t, err)
	require.EqualValues(t, 2000, lag.OldestAt.Unix())
}

func TestABrokerThatNeverAnswersIsAskedOnlyOnceOnAConnection(t *testing.T) {
	cluster, server := embedded(t)
	server.Silence(true)
	conn, err := cluster.ClientConfig(t.Context(), patience).Net.Proxy.Dialer.Dial("tcp", server.Addrs()[0])
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetReadDeadline(time.Now()))
	_, err = conn.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)

	_, err = conn.Write([]byte{0})

	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestAQuestionThatComesJustBeforeItsConnectionIsOpenIsAskedAgain(t *testing.T) {
	cluster, _ := embedded(t)
	reader, early := readerOn(t.Context(), t, cluster, "ledger"), true
	_, err := askCoordinator(reader, func(b *sarama.Broker) (*sarama.MetadataResponse, error) {
		if early { // as it is while another goroutine is inside Open
			early, b = false, sarama.NewBroker(b.Addr())
		}
		return b.GetMetadata(sarama.NewMetadataRequest(reader.client.Config().Version, []string{"loans"}))
	})
	require.NoError(t, err)
}

func TestAPingAsksAboutNoTopicSoThatNoACLDeniesIt(t *testing.T) {
	cluster, server := embedded(t)
	asked := make(chan []kmsg.MetadataRequestTopic, 1)
	server.Cluster().ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		server.Cluster().DropControl()
		asked <- request.(*kmsg.MetadataRequest).Topics
		return nil, nil, false
	})
	require.NoError(t, cluster.Ping(t.Context(), patience))
	require.Equal(t, []kmsg.MetadataRequestTopic{}, <-asked, "nil would ask about all")
}
