package kafka

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
)

// peekBytes bounds a look at the records that follow a position.
const peekBytes = 64 << 10

// logReader asks Kafka about a subscription's topic and group, over connections that it keeps.
// The subscriber's own would not do: an answer there waits behind a fetch or a join.
type logReader struct {
	client sarama.Client
	sub    store.Subscription
}

// askCoordinator asks the one broker that a session cannot do without, and that all replicas share.
func askCoordinator[T any](r logReader, ask func(*sarama.Broker) (T, error)) (answer T, err error) {
	broker, err := r.client.Coordinator(messaging.GroupID(r.sub))
	if err != nil {
		return answer, err
	}
	if answer, err = ask(broker); err != nil {
		_ = broker.Close()
		_ = r.client.RefreshCoordinator(messaging.GroupID(r.sub)) // if it fails, so does the next question
	}
	return answer, err
}

// topicID is empty if the broker gives topics none.
func (r logReader) topicID() (string, error) {
	metadata, err := askCoordinator(r, func(b *sarama.Broker) (*sarama.MetadataResponse, error) {
		return b.GetMetadata(sarama.NewMetadataRequest(r.client.Config().Version, []string{r.sub.Topic}))
	})
	switch {
	case err != nil:
		return "", err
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
func (r logReader) logs(topicID string, partitions []int32) ([]partitionLog, error) {
	topic := r.sub.Topic
	logs, err := askCoordinator(r, func(b *sarama.Broker) (logs []partitionLog, err error) {
		offsets, err := b.FetchOffset(sarama.NewOffsetFetchRequest(r.client.Config().Version, messaging.GroupID(r.sub), map[string][]int32{topic: partitions}))
		if err != nil {
			return nil, err
		}
		for _, partition := range slices.Sorted(slices.Values(partitions)) {
			block := offsets.GetBlock(topic, partition)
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
	for i := range logs {
		log := &logs[i]
		if log.oldest, err = r.client.GetOffset(topic, log.partition, sarama.OffsetOldest); err == nil {
			log.newest, err = r.client.GetOffset(topic, log.partition, sarama.OffsetNewest)
		}
		if err != nil {
			return nil, fmt.Errorf("read the offsets of partition %d: %w", log.partition, err)
		}
	}
	return logs, nil
}

// pastMarkers returns the first offset, from next on, that may hold a record for a handler.
// Transactions' markers and aborted records take up offsets, but sarama never delivers them.
func (r logReader) pastMarkers(partition int32, next int64) (int64, error) {
	leader, epoch, err := r.client.LeaderAndEpoch(r.sub.Topic, partition)
	if err != nil {
		return next, err
	}
	request := &sarama.FetchRequest{Version: 10, MaxBytes: peekBytes, Isolation: sarama.ReadCommitted, SessionEpoch: -1}
	request.AddBlock(r.sub.Topic, partition, next, peekBytes, epoch)
	response, err := leader.Fetch(request)
	if err != nil {
		_ = leader.Close()
		return next, errors.Join(err, r.client.RefreshMetadata(r.sub.Topic))
	}
	block := response.GetBlock(r.sub.Topic, partition)
	if block == nil || !errors.Is(block.Err, sarama.ErrNoError) {
		return next, errors.Join(sarama.ErrIncompleteResponse, r.client.RefreshMetadata(r.sub.Topic))
	}
	aborted := block.AbortedTransactions
	for _, records := range block.RecordsSet {
		batch := records.RecordBatch
		if batch == nil || batch.PartialTrailingRecord {
			break
		}
		itsOwn := func(t *sarama.AbortedTransaction) bool {
			return t.ProducerID == batch.ProducerID && t.FirstOffset <= batch.LastOffset()
		}
		if batch.Control {
			aborted = slices.DeleteFunc(aborted, itsOwn)
		} else if !batch.IsTransactional || !slices.ContainsFunc(aborted, itsOwn) {
			break
		}
		next = max(next, batch.LastOffset()+1)
	}
	return next, nil
}
