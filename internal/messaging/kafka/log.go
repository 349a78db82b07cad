package kafka

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// logReader asks Kafka about a subscription's topic and group, over connections that it keeps.
// The fetcher's or the group's would not do: an answer there waits behind a fetch or a join.
type logReader struct {
	cluster Cluster
	client  sarama.Client
	sub     inboxstore.Subscription
	group   string
}

// askCoordinator asks the one broker that a session cannot do without, and that all replicas share.
func askCoordinator[T any](r logReader, ask func(*sarama.Broker) (T, error)) (answer T, err error) {
	broker, err := r.client.Coordinator(r.group)
	if err != nil {
		return answer, err
	}
	if answer, err = ask(broker); err != nil {
		_ = broker.Close()
		_ = r.client.RefreshCoordinator(r.group) // if it fails, so does the next question
	}
	return answer, err
}

// topicID is empty if the broker gives topics none.
func (r logReader) topicID() (string, error) {
	metadata, err := askCoordinator(r, func(b *sarama.Broker) (*sarama.MetadataResponse, error) {
		return b.GetMetadata(sarama.NewMetadataRequest(r.client.Config().Version, []string{r.sub.Topic}))
	})
	if err != nil {
		return "", err
	}
	switch r.cluster.learn(metadata); {
	case len(metadata.Topics) != 1:
		return "", sarama.ErrIncompleteResponse
	case !errors.Is(metadata.Topics[0].Err, sarama.ErrNoError):
		return "", fmt.Errorf("topic %q: %w", r.sub.Topic, metadata.Topics[0].Err)
	case metadata.Topics[0].Uuid == sarama.Uuid{}:
		return "", nil
	}
	return hex.EncodeToString(metadata.Topics[0].Uuid[:]), nil
}

// logs reads the group's offsets before the logs' ends, which a valid offset then cannot be beyond.
// It returns the partitions that it could read, and an error if any is missing.
func (r logReader) logs(topicID string, partitions []int32) ([]partitionLog, error) {
	topic := r.sub.Topic
	logs, err := askCoordinator(r, func(b *sarama.Broker) (logs []partitionLog, err error) {
		offsets, err := b.FetchOffset(sarama.NewOffsetFetchRequest(r.client.Config().Version, r.group, map[string][]int32{topic: partitions}))
		if err != nil {
			return nil, err
		}
		for _, partition := range slices.Sorted(slices.Values(partitions)) {
			block := offsets.GetBlock(topic, partition)
			if errors.Is(offsets.Err, sarama.ErrGroupIDNotFound) { // the embedded broker says so of a group that nobody has joined
				block = &sarama.OffsetFetchResponseBlock{Offset: noOffset}
			}
			if block == nil {
				return nil, fmt.Errorf("%w: %w", sarama.ErrIncompleteResponse, offsets.Err)
			} else if !errors.Is(block.Err, sarama.ErrNoError) {
				return nil, block.Err
			}
			logs = append(logs, partitionLog{partition: partition, topicID: topicID, committed: max(block.Offset, noOffset)})
		}
		return logs, nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the group's offsets: %w", err)
	}
	return logs, nil
}

// byLeader groups logs by their partitions' leaders. It fails if it leaves any out.
func (r logReader) byLeader(logs []partitionLog) (map[int32][]partitionLog, error) {
	_ = r.client.RefreshMetadata(r.sub.Topic) // one partition with no leader fails it, and the others are known all the same
	led, err := r.client.WritablePartitions(r.sub.Topic)
	if err != nil {
		return nil, fmt.Errorf("find the partitions' leaders: %w", err)
	}
	groups := map[int32][]partitionLog{}
	for _, log := range logs {
		if !slices.Contains(led, log.partition) { // asking would take half a second for each
			err = fmt.Errorf("partition %d has no leader", log.partition)
		} else if leader, failure := r.client.Leader(r.sub.Topic, log.partition); failure != nil {
			err = fmt.Errorf("partition %d: %w", log.partition, failure)
		} else {
			groups[leader.ID()] = append(groups[leader.ID()], log)
		}
	}
	return groups, err
}

// withEnds adds their ends to logs that have one leader. It returns those that it could read, and an error if any is missing.
func (r logReader) withEnds(logs []partitionLog) ([]partitionLog, error) {
	oldest, err := r.offsetsAt(logs, sarama.OffsetOldest)
	var newest map[int32]int64
	if len(oldest) > 0 {
		var failure error
		newest, failure = r.offsetsAt(logs, sarama.OffsetNewest)
		err = cmp.Or(err, failure)
	}
	var read []partitionLog
	for _, log := range logs {
		var hasOldest, hasNewest bool
		log.oldest, hasOldest = oldest[log.partition]
		if log.newest, hasNewest = newest[log.partition]; hasOldest && hasNewest {
			read = append(read, log)
		}
	}
	if err != nil {
		err = fmt.Errorf("read the ends of the log: %w", err)
	}
	return read, err
}
