package kafka

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// logReader asks Kafka about a subscription's topic and group, through the process's shared client.
type logReader struct {
	cluster Cluster
	client  sarama.Client
	close   func()
	sub     inboxstore.Subscription
	group   string
}

// openReader returns a reader that works until ctx ends. The caller closes it.
func (s Source) openReader(ctx context.Context, sub inboxstore.Subscription) (logReader, error) {
	client, release, err := s.Kafka.holdClient(ctx)
	return logReader{cluster: s.Kafka, client: client, close: release, sub: sub, group: s.Group}, err
}

// askCoordinator asks the one broker that a session cannot do without, and that all replicas share.
func askCoordinator[T any](r logReader, ask func(*sarama.Broker) (T, error)) (T, error) {
	found := false
	answer, err := askBroker(func() (*sarama.Broker, error) {
		broker, err := r.client.Coordinator(r.group)
		found = err == nil
		return broker, err
	}, ask)
	if err != nil && found {
		_ = r.client.RefreshCoordinator(r.group) // if it fails, so does the next question
	}
	return answer, err
}

// askLeader asks the broker that the coordinator named as a log's leader. The client's own
// metadata is renewed only if it lacks that broker, since renewing it waits for any that is silent.
func askLeader[T any](r logReader, log partitionLog, ask func(*sarama.Broker) (T, error)) (T, error) {
	return askBroker(func() (*sarama.Broker, error) {
		if broker, err := r.client.Broker(log.leader.ID()); err == nil && broker.Addr() == log.leader.Addr() {
			return broker, nil
		}
		_ = r.client.RefreshMetadata(r.sub.Topic) // it learns the brokers even if it fails for the topic
		return r.client.Broker(log.leader.ID())
	}, ask)
}

// askBroker closes a connection that got no answer. The client opens it again for the next question.
// sarama calls a connection open a moment before it is, and refuses a question that comes then.
// That says nothing of the broker, so it is asked again.
func askBroker[T any](find func() (*sarama.Broker, error), ask func(*sarama.Broker) (T, error)) (answer T, err error) {
	const tries, gap = 4, 20 * time.Millisecond
	for try := range tries {
		time.Sleep(time.Duration(try) * gap)
		var broker *sarama.Broker
		if broker, err = find(); err != nil {
			return answer, err
		} else if answer, err = ask(broker); errors.Is(err, sarama.ErrNotConnected) {
			continue
		}
		if _, answered := errors.AsType[sarama.KError](err); err != nil && !answered {
			_ = broker.Close()
		}
		break
	}
	return answer, err
}

// topicState is what Kafka says of a topic.
type topicState struct {
	id      string                   // empty before Kafka 2.8
	leaders map[int32]*sarama.Broker // by partition; nil for one that has none
}

func (t topicState) partitions() []int32 { return slices.Sorted(maps.Keys(t.leaders)) }

func (t topicState) checkLeaders(partitions []int32) error {
	for _, partition := range partitions {
		if t.leaders[partition] == nil {
			return fmt.Errorf("partition %d has no leader: see `millrace doctor`", partition)
		}
	}
	return nil
}

func (r logReader) describe() (topicState, error) {
	metadata, err := askCoordinator(r, func(b *sarama.Broker) (*sarama.MetadataResponse, error) {
		return b.GetMetadata(sarama.NewMetadataRequest(r.client.Config().Version, []string{r.sub.Topic}))
	})
	if err != nil {
		return topicState{}, err
	}
	switch r.cluster.learn(metadata); {
	case len(metadata.Topics) != 1:
		return topicState{}, sarama.ErrIncompleteResponse
	case !errors.Is(metadata.Topics[0].Err, sarama.ErrNoError):
		return topicState{}, fmt.Errorf("topic %q: %w", r.sub.Topic, metadata.Topics[0].Err)
	}
	topic, state := metadata.Topics[0], topicState{leaders: map[int32]*sarama.Broker{}}
	if topic.Uuid != (sarama.Uuid{}) {
		state.id = hex.EncodeToString(topic.Uuid[:])
	}
	brokers := map[int32]*sarama.Broker{}
	for _, broker := range metadata.Brokers {
		brokers[broker.ID()] = broker
	}
	for _, partition := range topic.Partitions {
		state.leaders[partition.ID] = brokers[partition.Leader]
	}
	return state, nil
}

// logs reads some partitions, or with nil all of them. It returns those that it could read, in order, and
// an error if any is missing.
func (r logReader) logs(partitions []int32) ([]partitionLog, error) {
	topic, err := r.describe()
	if err != nil {
		return nil, err
	}
	if partitions == nil {
		partitions = topic.partitions()
	}
	// The group's offsets come before the logs' ends, which a valid offset then cannot be beyond.
	committed, err := r.committed(partitions)
	if err != nil {
		return nil, fmt.Errorf("read the group's offsets: %w", err)
	}
	byLeader := map[*sarama.Broker][]partitionLog{}
	for _, partition := range partitions {
		if leader := topic.leaders[partition]; leader != nil {
			byLeader[leader] = append(byLeader[leader], partitionLog{partition: partition, leader: leader, topicID: topic.id, groupOffset: committed[partition]})
		}
	}
	groups := slices.Collect(maps.Values(byLeader))
	failures := make([]error, len(groups))
	var asking sync.WaitGroup
	for i := range groups { // side by side, so that silent leaders cost one timeout in all
		asking.Go(func() { groups[i], failures[i] = r.withEnds(groups[i]) })
	}
	asking.Wait()
	logs := slices.Concat(groups...)
	slices.SortFunc(logs, func(a, b partitionLog) int { return cmp.Compare(a.partition, b.partition) })
	return logs, errors.Join(topic.checkLeaders(partitions), errors.Join(failures...))
}

// committed reads the group's offsets, by partition.
func (r logReader) committed(partitions []int32) (map[int32]groupOffset, error) {
	return askCoordinator(r, func(b *sarama.Broker) (map[int32]groupOffset, error) {
		response, err := b.FetchOffset(sarama.NewOffsetFetchRequest(r.client.Config().Version, r.group, map[string][]int32{r.sub.Topic: partitions}))
		if err != nil {
			return nil, err
		}
		offsets := map[int32]groupOffset{}
		for _, partition := range partitions {
			switch block := response.GetBlock(r.sub.Topic, partition); {
			case errors.Is(response.Err, sarama.ErrGroupIDNotFound): // the embedded broker says so of a group that nobody has joined
				offsets[partition] = groupOffset{committed: noOffset}
			case block == nil:
				return nil, fmt.Errorf("%w: %w", sarama.ErrIncompleteResponse, response.Err)
			case !errors.Is(block.Err, sarama.ErrNoError):
				return nil, block.Err
			default:
				offsets[partition] = groupOffset{committed: max(block.Offset, noOffset), signed: parseSignature(block.Metadata)}
			}
		}
		return offsets, nil
	})
}

// log reads one partition.
func (r logReader) log(partition int32) (partitionLog, error) {
	logs, err := r.logs([]int32{partition})
	if err != nil {
		return partitionLog{}, err
	}
	return logs[0], nil
}

// withEnds adds their ends to logs that have one leader. It returns those that it could read, and an error if any is missing.
func (r logReader) withEnds(logs []partitionLog) (read []partitionLog, err error) {
	oldest, err := r.offsetsAt(logs, sarama.OffsetOldest)
	if len(oldest) == 0 {
		return nil, err
	}
	newest, failure := r.offsetsAt(logs, sarama.OffsetNewest)
	for _, log := range logs {
		var hasOldest, hasNewest bool
		log.oldest, hasOldest = oldest[log.partition]
		if log.newest, hasNewest = newest[log.partition]; hasOldest && hasNewest {
			read = append(read, log)
		}
	}
	return read, cmp.Or(err, failure)
}

// offsetsAt asks the leader of logs, in one request, for the first offset of each at a time.
// It fails if it leaves any out.
func (r logReader) offsetsAt(logs []partitionLog, millis int64) (map[int32]int64, error) {
	request := sarama.NewOffsetRequest(r.client.Config().Version)
	for _, log := range logs {
		request.AddBlock(r.sub.Topic, log.partition, millis, 1)
	}
	response, err := askLeader(r, logs[0], func(b *sarama.Broker) (*sarama.OffsetResponse, error) { return b.GetAvailableOffsets(request) })
	if err != nil {
		return nil, fmt.Errorf("the leader of partition %d does not answer: %w", logs[0].partition, err)
	}
	offsets := map[int32]int64{}
	for _, log := range logs {
		if block := response.GetBlock(r.sub.Topic, log.partition); block == nil {
			err = sarama.ErrIncompleteResponse
		} else if !errors.Is(block.Err, sarama.ErrNoError) {
			err = fmt.Errorf("read the offsets of partition %d: %w", log.partition, block.Err)
		} else {
			offsets[log.partition] = block.Offset
		}
	}
	return offsets, err
}
