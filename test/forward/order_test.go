package forward_test

import (
	"crypto/rand"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/netfault"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const hot = "hot"

type threeBrokers struct{ *kafkatest.Cluster }

// The cases take turns, since a fault reaches every client of the cluster.
func TestRunsKeepTheirOrderOnThreeBrokers(t *testing.T) {
	cluster, err := kafkatest.StartCluster(t.Context(), kafkatest.ClusterOptions{
		Nodes: 3, Proxied: true, Properties: map[string]string{"broker.session.timeout.ms": "4000", "broker.heartbeat.interval.ms": "500"},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	k := threeBrokers{cluster}
	t.Run("refusals", k.testRefusals)
	t.Run("an oversize event in mid-run", k.testOversize)
	t.Run("lost acknowledgements", k.testLostAcks)
	t.Run("timeouts", k.testTimeouts)
	t.Run("a frozen forwarder", k.testFrozenForwarder)
	t.Run("a killed leader", k.testKilledLeader)
	t.Run("the only listed broker stops", k.testListedBrokerStops) // last, as it stays down
}

// stream publishes numbered events of one hot aggregate and a few others.
type stream struct {
	*rig.Rig
	brokers []string // that no fault reaches
	topic   string
	want    map[string][]string
}

func (k threeBrokers) stream(t *testing.T, topicSettings map[string]string) *stream {
	s := &stream{brokers: k.Addrs(), topic: rand.Text(), want: map[string][]string{}}
	require.NoError(t, kafkatest.CreateTopic(t.Context(), s.brokers, s.topic, 3, topicSettings))
	s.Rig = rig.New(t, dbtest.Postgres(t), func(cfg *millrace.Config) {
		cfg.Kafka.Brokers, cfg.Forwarder.Lease = k.ProxiedAddrs(), 6*time.Second
		cfg.Kafka.MaxMessageBytes = 20_000 // so that a long run takes many batches
	})
	return s
}

func (s *stream) next(n int) (events []millrace.Event) {
	for key, count := range map[string]int{hot: n, "a": n / 10, "b": n / 10, "c": 1} {
		for range count {
			value := strconv.Itoa(len(s.want[key]) + 1)
			s.want[key] = append(s.want[key], value)
			events = append(events, millrace.Event{Topic: s.topic, Key: key, Type: "T", Payload: []byte(value)})
		}
	}
	return events
}

// flow publishes, and waits until all is sent.
func (s *stream) flow(n int) {
	s.Publish(s.next(n)...)
	s.AwaitCount(0, rig.PendingRows)
}

// firstAppearances also counts the repeats of the hot aggregate.
func (s *stream) firstAppearances() (first map[string][]string, repeats int) {
	first, seen := map[string][]string{}, map[[2]string]bool{}
	for _, batch := range kafkatest.Batches(s.T, s.brokers, s.topic) {
		for _, record := range batch.Records {
			if key, value := string(record.Key), string(record.Value); !seen[[2]string{key, value}] {
				seen[[2]string{key, value}], first[key] = true, append(first[key], value)
			} else if key == hot {
				repeats++
			}
		}
	}
	return first, repeats
}

func (s *stream) awaitRepeatedRun() {
	s.Await("a run to be written twice", func() bool {
		_, repeats := s.firstAppearances()
		return repeats > 1
	})
}

func (s *stream) requireOrder() {
	s.T.Helper()
	s.AwaitCount(0, rig.PendingRows)
	first, _ := s.firstAppearances()
	require.Equal(s.T, s.want, first)
	require.Greater(s.T, longestRun(kafkatest.Batches(s.T, s.brokers, s.topic), hot), 10)
}

// longestRun is the most records of a key in one batch. Single sends never put two there.
func longestRun(batches []*sarama.RecordBatch, key string) (longest int) {
	for _, batch := range batches {
		others := func(r *sarama.Record) bool { return string(r.Key) != key }
		longest = max(longest, len(slices.DeleteFunc(slices.Clone(batch.Records), others)))
	}
	return longest
}

func (k threeBrokers) eachProxy(set func(*netfault.Proxy, bool), on bool) {
	for node := range k.Addrs() {
		set(k.Proxy(node), on)
	}
}

func (k threeBrokers) hotLeader(s *stream) int {
	records := kafkatest.Records(s.T, s.brokers, s.topic)
	at := slices.IndexFunc(records, func(r kafkatest.Record) bool { return string(r.Key) == hot })
	node, err := kafkatest.Leader(s.brokers, s.topic, records[at].Partition)
	require.NoError(s.T, err)
	return node
}

const hotFailures = "millrace_outbox WHERE aggregate_key = 'hot' AND attempts > 0"

func (k threeBrokers) testRefusals(t *testing.T) {
	s := k.stream(t, nil)
	k.Refuse(0.3, 1)
	defer k.Refuse(0, 0)
	s.Start()
	s.flow(3000)
	s.requireOrder()
	require.Positive(t, k.Faults().Refused)
	require.Positive(t, s.Count(hotFailures))
}

func (k threeBrokers) testOversize(t *testing.T) {
	s := k.stream(t, map[string]string{"max.message.bytes": "10000"})
	events := s.next(333)
	before := slices.Clone(s.want[hot])
	events = append(events, millrace.Event{ID: "big", Topic: s.topic, Key: hot, Type: "T", Payload: []byte(strings.Repeat("x", 11_000))})
	s.Publish(append(events, s.next(300)...)...)
	s.Start()
	s.AwaitCount(1, "millrace_outbox WHERE id = 'big' AND attempts >= 3")
	s.AwaitCount(301, rig.PendingRows)
	first, _ := s.firstAppearances()
	require.Equal(t, before, first[hot])
	// The first send to a new topic can also find a broker that does not yet know that it leads.
	const blamed = " FROM millrace_outbox WHERE attempts > 0 AND last_error NOT LIKE '%leader%'"
	require.Equal(t, []string{"big"}, s.Column("SELECT id"+blamed), s.Column("SELECT last_error"+blamed))

	s.Await("the skip", func() bool {
		_, err := s.Operator().SkipOutbox(t.Context(), admin.Selection{IDs: []string{"big"}})
		return err == nil
	})
	s.requireOrder()
}

func (k threeBrokers) testLostAcks(t *testing.T) {
	s := k.stream(t, nil)
	k.LoseAcks(0.3, 1)
	defer k.LoseAcks(0, 0)
	s.Start()
	s.flow(3000)
	s.requireOrder()
	require.Positive(t, k.Faults().LostAcks)
	s.awaitRepeatedRun()
}

func (k threeBrokers) testTimeouts(t *testing.T) {
	s := k.stream(t, nil)
	s.Start()
	s.flow(100)
	leader := k.Proxy(k.hotLeader(s))
	leader.Silence(true)
	defer leader.Silence(false)
	s.Publish(s.next(1000)...)
	s.AwaitAtLeast(1, hotFailures+" AND sent_at IS NULL AND last_error LIKE 'no answer%'")
	leader.Silence(false) // the batch that was given up now races its retry
	s.awaitRepeatedRun()
	s.requireOrder()
}

func (k threeBrokers) testFrozenForwarder(t *testing.T) {
	s := k.stream(t, nil)
	address, err := url.Parse(s.Config.Database.URL)
	require.NoError(t, err)
	database, err := netfault.Start(address.Host)
	require.NoError(t, err)
	t.Cleanup(database.Close)
	address.Host = database.Addr()
	stopFrozen := rig.Connect(t, s.Config, func(cfg *millrace.Config) { cfg.Database.URL = address.String() }).Start()
	s.flow(100)
	leader := k.Proxy(k.hotLeader(s))
	held := leader.Counts().Silenced
	thaw := func() {
		k.eachProxy((*netfault.Proxy).Silence, false)
		database.Silence(false)
	}
	defer thaw()

	k.eachProxy((*netfault.Proxy).Silence, true)
	s.Publish(s.next(1000)...)
	s.Await("a held batch", func() bool { return leader.Counts().Silenced > held })
	database.Silence(true)
	require.Equal(t, 1, s.Count(rig.PendingRows+" AND aggregate_key = 'hot' AND locked_until IS NOT NULL"))
	stopPeer := rig.Connect(t, s.Config, func(cfg *millrace.Config) { cfg.Kafka.Brokers = k.Addrs() }).Start()
	s.AwaitCount(0, rig.PendingRows)
	s.Publish(s.next(1000)...)
	thaw()
	s.awaitRepeatedRun()
	stopPeer()
	s.flow(100)
	stopFrozen()
	s.requireOrder()
}

func (k threeBrokers) testKilledLeader(t *testing.T) {
	s := k.stream(t, nil)
	s.Start()
	s.flow(100)
	node := k.hotLeader(s)
	leader := k.Proxy(node)
	leader.DropReplies(true)
	defer leader.DropReplies(false)
	s.Publish(s.next(2000)...)
	s.Await("a run that is written but not acknowledged", func() bool {
		first, _ := s.firstAppearances()
		return len(first[hot]) > 100
	})
	k.Kill(node)
	leader.DropReplies(false)
	s.AwaitCount(0, rig.PendingRows)
	require.NotEqual(t, node, k.hotLeader(s))
	s.awaitRepeatedRun()
	require.NoError(t, k.Start(t.Context(), node))
	s.flow(100)
	s.requireOrder()
}

func (k threeBrokers) testListedBrokerStops(t *testing.T) {
	s := k.stream(t, nil)
	s.Config.Kafka.Brokers = k.Addrs()[:1]
	s.Rig = s.Replica()
	require.NoError(t, s.Handle("ledger", s.topic, rig.Apply))
	s.Start()
	flowAndApply := func() {
		s.flow(50)
		for key, values := range s.want {
			rig.AwaitEqual(t, values, func() []string { return s.Effects(key) })
		}
	}
	flowAndApply()
	unused := kafkatest.Topic(t, k.Addrs(), 1)
	require.NoError(t, k.Stop(t.Context(), 0))
	s.Publish(millrace.Event{Topic: unused, Type: "T"}) // a topic's first send asks about it anew
	flowAndApply()
	s.requireOrder()
}
