package kafka

import (
	"cmp"
	"context"
	"encoding/hex"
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
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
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

// topicLeaders has an address for each partition of a topic, or "".
type topicLeaders struct {
	topicID string
	leaders []string
}

func (l topicLeaders) summary() outboxstore.Layout {
	return outboxstore.Layout{TopicID: l.topicID, Partitions: int32(len(l.leaders))}
}

// topicLayout is one answer about a topic.
type topicLayout struct {
	known chan struct{} // closed once the next four fields are set
	topicLeaders
	led     []int32 // the partitions that have a leader
	err     error
	at      time.Time
	doubted atomic.Bool
	turn    atomic.Uint64 // runs with no key take the partitions in turn, from a random one
}

func newTopicLayouts(lifetime context.Context, k Cluster, timeout time.Duration, working *sync.WaitGroup) *topicLayouts {
	t := &topicLayouts{lifetime: lifetime, kafka: k, timeout: timeout, working: working, byTopic: map[string]*topicLayout{}}
	if t.partitioner = sarama.NewMurmur2Partitioner(""); strings.EqualFold(k.Config.Partitioner, config.SaramaPartitioner) {
		t.partitioner = sarama.NewHashPartitioner("")
	}
	return t
}

// layoutOf asks the cluster once, however many senders wait for the answer.
func (t *topicLayouts) layoutOf(ctx context.Context, topic string, afresh bool) (*topicLayout, error) {
	t.mu.Lock()
	layout := t.byTopic[topic]
	if layout == nil || afresh || layout.doubted.Load() && time.Since(layout.at) > lookupGap {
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

func (t *topicLayouts) lookUp(topic string) (none topicLeaders, err error) {
	metadata, err := t.kafka.metadata(t.lifetime, t.timeout, []string{topic}, false)
	if err != nil {
		return none, err
	} else if leaders, err := leadersOf(metadata, topic); err == nil {
		return leaders, nil
	}
	if err := t.kafka.EnsureTopic(t.lifetime, topic, t.timeout); err != nil {
		return none, err
	}
	if metadata, err = t.kafka.metadata(t.lifetime, t.timeout, []string{topic}, false); err != nil {
		return none, err
	}
	return leadersOf(metadata, topic)
}

// Layout asks about a topic, and never creates it.
func (k Cluster) Layout(ctx context.Context, topic string, timeout time.Duration) (outboxstore.Layout, error) {
	metadata, err := k.metadata(ctx, timeout, []string{topic}, false)
	if err != nil {
		return outboxstore.Layout{}, err
	}
	leaders, err := leadersOf(metadata, topic)
	return leaders.summary(), err
}

func leadersOf(metadata *sarama.MetadataResponse, topic string) (l topicLeaders, _ error) {
	at := slices.IndexFunc(metadata.Topics, func(found *sarama.TopicMetadata) bool { return found.Name == topic })
	if at < 0 {
		return l, fmt.Errorf("topic %q: %w", topic, sarama.ErrIncompleteResponse)
	} else if err := metadata.Topics[at].Err; !errors.Is(err, sarama.ErrNoError) {
		return l, fmt.Errorf("topic %q: %w", topic, err)
	} else if len(metadata.Topics[at].Partitions) == 0 {
		return l, fmt.Errorf("topic %q: %w", topic, sarama.ErrLeaderNotAvailable)
	}
	addresses := map[int32]string{}
	for _, broker := range metadata.Brokers {
		addresses[broker.ID()] = broker.Addr()
	}
	if id := metadata.Topics[at].Uuid; id != (sarama.Uuid{}) {
		l.topicID = hex.EncodeToString(id[:])
	}
	byNumber := func(a, b *sarama.PartitionMetadata) int { return cmp.Compare(a.ID, b.ID) }
	for _, partition := range slices.SortedFunc(slices.Values(metadata.Topics[at].Partitions), byNumber) {
		l.leaders = append(l.leaders, addresses[partition.Leader])
	}
	return l, nil
}

func (l *topicLayout) set(leaders topicLeaders, err error) {
	l.topicLeaders, l.err, l.at = leaders, err, time.Now()
	for partition, leader := range l.leaders {
		if leader != "" {
			l.led = append(l.led, int32(partition))
		}
	}
	l.doubted.Store(err != nil)
	l.turn.Store(uint64(rand.Uint32()))
	close(l.known)
}

// place returns the key's partition and the address of its leader. With no key, any partition that has a leader will do.
func (t *topicLayouts) place(layout *topicLayout, placement messaging.Placement) (partition int32, leader string, err error) {
	key, count := placement.Key, cmp.Or(placement.Partitions, int32(len(layout.leaders)))
	if len(layout.led) == 0 || int(count) > len(layout.leaders) {
		return 0, "", sarama.ErrLeaderNotAvailable
	}
	if key == "" {
		partition = layout.led[layout.turn.Add(1)%uint64(len(layout.led))]
	} else {
		t.mu.Lock() // the partitioner reuses its hash
		partition, err = t.partitioner.Partition(&sarama.ProducerMessage{Key: sarama.StringEncoder(key)}, count)
		t.mu.Unlock()
	}
	if err != nil || layout.leaders[partition] == "" {
		return 0, "", cmp.Or[error](err, sarama.ErrLeaderNotAvailable)
	}
	return partition, layout.leaders[partition], nil
}

// trusted leaves out the topics that are being looked up, and those in doubt.
func (t *topicLayouts) trusted() map[string]outboxstore.Layout {
	t.mu.Lock()
	defer t.mu.Unlock()
	layouts := map[string]outboxstore.Layout{}
	for topic, layout := range t.byTopic {
		select {
		case <-layout.known:
			if !layout.doubted.Load() {
				layouts[topic] = layout.summary()
			}
		default:
		}
	}
	return layouts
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
	t.learnAbout(t.lifetime, topics)
}

// learnAbout creates no topic.
func (t *topicLayouts) learnAbout(ctx context.Context, topics []string) {
	metadata, err := askAnyBroker(ctx, t.kafka, t.timeout, func(b *sarama.Broker, cfg *sarama.Config) (*sarama.MetadataResponse, error) {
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
