package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/wait"
)

// lookupGap is the least time between two lookups of one topic, however many of its sends fail.
const lookupGap = 200 * time.Millisecond

// topicLayouts knows where the partitions of a publisher's topics are, and which one a key belongs to.
type topicLayouts struct {
	lifetime context.Context // of its lookups, which outlast the send that starts one
	kafka    Cluster
	timeout  time.Duration
	working  *sync.WaitGroup

	mu          sync.Mutex
	byTopic     map[string]*topicLayout
	partitioner sarama.Partitioner
}

// topicLayout is one answer about a topic.
type topicLayout struct {
	known chan struct{} // closed once the next four fields are set
	// leaders has an address for each partition, or "". led lists the partitions that have one.
	leaders []string
	led     []int32
	err     error
	at      time.Time
	doubted atomic.Bool
}

func newTopicLayouts(lifetime context.Context, k Cluster, timeout time.Duration, working *sync.WaitGroup) *topicLayouts {
	t := &topicLayouts{lifetime: lifetime, kafka: k, timeout: timeout, working: working, byTopic: map[string]*topicLayout{}}
	if t.partitioner = sarama.NewMurmur2Partitioner(""); strings.EqualFold(k.Config.Partitioner, config.SaramaPartitioner) {
		t.partitioner = sarama.NewHashPartitioner("")
	}
	return t
}

// layoutOf asks the cluster once, however many senders wait for the answer.
func (t *topicLayouts) layoutOf(ctx context.Context, topic string) (*topicLayout, error) {
	t.mu.Lock()
	layout := t.byTopic[topic]
	if layout == nil || layout.doubted.Load() && time.Since(layout.at) > lookupGap {
		layout = &topicLayout{known: make(chan struct{})}
		t.byTopic[topic] = layout
		t.working.Go(func() { layout.set(t.lookUp(topic)) })
	}
	t.mu.Unlock()
	select {
	case <-layout.known:
		return layout, layout.err
	case <-ctx.Done():
		return nil, messaging.ErrUnanswered
	}
}

func (t *topicLayouts) lookUp(topic string) (leaders []string, err error) {
	metadata, err := t.kafka.metadata(t.lifetime, t.timeout, topic, false)
	if err != nil {
		return nil, err
	} else if leaders, err := leadersOf(metadata, topic); err == nil {
		return leaders, nil
	}
	if err := t.kafka.EnsureTopic(t.lifetime, topic, t.timeout); err != nil {
		return nil, err
	}
	if metadata, err = t.kafka.metadata(t.lifetime, t.timeout, topic, false); err != nil {
		return nil, err
	}
	return leadersOf(metadata, topic)
}

func leadersOf(metadata *sarama.MetadataResponse, topic string) ([]string, error) {
	at := slices.IndexFunc(metadata.Topics, func(found *sarama.TopicMetadata) bool { return found.Name == topic })
	if at < 0 {
		return nil, fmt.Errorf("topic %q: %w", topic, sarama.ErrIncompleteResponse)
	} else if err := metadata.Topics[at].Err; !errors.Is(err, sarama.ErrNoError) {
		return nil, fmt.Errorf("topic %q: %w", topic, err)
	}
	addresses := map[int32]string{}
	for _, broker := range metadata.Brokers {
		addresses[broker.ID()] = broker.Addr()
	}
	var leaders []string
	byNumber := func(a, b *sarama.PartitionMetadata) int { return cmp.Compare(a.ID, b.ID) }
	for _, partition := range slices.SortedFunc(slices.Values(metadata.Topics[at].Partitions), byNumber) {
		leaders = append(leaders, addresses[partition.Leader])
	}
	return leaders, nil
}

func (l *topicLayout) set(leaders []string, err error) {
	l.leaders, l.err, l.at = leaders, err, time.Now()
	for partition, leader := range leaders {
		if leader != "" {
			l.led = append(l.led, int32(partition))
		}
	}
	l.doubted.Store(err != nil)
	close(l.known)
}

// place returns the key's partition and the address of its leader. With no key, any partition that has a leader will do.
func (t *topicLayouts) place(layout *topicLayout, key string) (partition int32, leader string, err error) {
	if len(layout.led) == 0 {
		return 0, "", sarama.ErrLeaderNotAvailable
	}
	if key == "" {
		partition = layout.led[rand.N(len(layout.led))]
	} else {
		t.mu.Lock() // the partitioner reuses its hash
		partition, err = t.partitioner.Partition(&sarama.ProducerMessage{Key: sarama.StringEncoder(key)}, int32(len(layout.leaders)))
		t.mu.Unlock()
	}
	if err != nil || layout.leaders[partition] == "" {
		return 0, "", cmp.Or[error](err, sarama.ErrLeaderNotAvailable)
	}
	return partition, layout.leaders[partition], nil
}

func (t *topicLayouts) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.byTopic)
}

// keepFresh learns of new brokers and partitions, which no failure would reveal.
func (t *topicLayouts) keepFresh() {
	for wait.Sleep(t.lifetime, learnEvery) {
		t.refresh()
	}
}

// refresh changes nothing if it fails: a send will tell if the cluster is down.
func (t *topicLayouts) refresh() {
	t.mu.Lock()
	topics := slices.Collect(maps.Keys(t.byTopic))
	t.mu.Unlock()
	if len(topics) == 0 {
		_ = t.kafka.Ping(t.lifetime, t.timeout)
		return
	}
	metadata, err := askAnyBroker(t.lifetime, t.kafka, t.timeout, func(b *sarama.Broker, cfg *sarama.Config) (*sarama.MetadataResponse, error) {
		return b.GetMetadata(sarama.NewMetadataRequest(cfg.Version, topics))
	})
	if err != nil {
		return
	}
	t.kafka.learn(metadata)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, topic := range topics {
		if leaders, err := leadersOf(metadata, topic); err == nil {
			t.byTopic[topic] = &topicLayout{known: make(chan struct{})}
			t.byTopic[topic].set(leaders, nil)
		}
	}
}
