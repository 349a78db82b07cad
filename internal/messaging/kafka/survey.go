package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// openReader connects a reader, whose connections end with ctx. The caller closes its client.
func (s Source) openReader(ctx context.Context, sub inboxstore.Subscription) (logReader, error) {
	cfg := s.Kafka.ClientConfig(ctx, s.Kafka.Config.SessionTimeout)
	cfg.Metadata.AllowAutoTopicCreation, cfg.Metadata.Retry.Max = false, 2
	client, err := sarama.NewClient(s.Kafka.addresses(), cfg)
	return logReader{cluster: s.Kafka, client: client, sub: sub, group: s.Group}, err
}

// surveyed is one partition, and where a new owner would begin.
type surveyed struct {
	partitionLog
	saved consumerstore.Position
	start start
}

// survey reads all of a topic's partitions, or fails.
func (s Source) survey(ctx context.Context, r logReader) ([]surveyed, error) {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// Kafka is asked second, so that what it says is never older than a saved position.
	saved, err := consumerstore.Positions(bounded, s.Store, r.sub)
	if err != nil {
		return nil, err
	}
	logs, err := r.allLogs()
	all := make([]surveyed, len(logs))
	for i, log := range logs {
		all[i] = surveyed{partitionLog: log, saved: saved[log.partition], start: decideStart(saved[log.partition], log, s.trust())}
	}
	return all, err
}

func (r logReader) allLogs() ([]partitionLog, error) {
	id, err := r.topicID()
	if err != nil {
		return nil, err
	}
	_ = r.client.RefreshMetadata(r.sub.Topic) // byLeader reports a partition with no leader
	partitions, err := r.client.Partitions(r.sub.Topic)
	if err != nil {
		return nil, err
	}
	logs, err := r.logs(id, partitions)
	if err != nil {
		return nil, err
	}
	groups, err := r.byLeader(logs)
	logs = nil
	for _, group := range groups {
		read, failure := r.withEnds(group)
		logs, err = append(logs, read...), errors.Join(err, failure)
	}
	slices.SortFunc(logs, func(a, b partitionLog) int { return cmp.Compare(a.partition, b.partition) })
	return logs, err
}

// offsetsAt asks the leader of logs, in one request, for the first offset of each at a time.
// It fails if it leaves any out.
func (r logReader) offsetsAt(logs []partitionLog, millis int64) (map[int32]int64, error) {
	topic := r.sub.Topic
	leader, err := r.client.Leader(topic, logs[0].partition)
	if err != nil {
		return nil, err
	}
	request := sarama.NewOffsetRequest(r.client.Config().Version)
	for _, log := range logs {
		request.AddBlock(topic, log.partition, millis, 1)
	}
	response, err := leader.GetAvailableOffsets(request)
	if err != nil {
		_ = leader.Close() // looking for a leader opens it again
		return nil, err
	}
	offsets := map[int32]int64{}
	for _, log := range logs {
		if block := response.GetBlock(topic, log.partition); block == nil {
			err = sarama.ErrIncompleteResponse
		} else if !errors.Is(block.Err, sarama.ErrNoError) {
			err = fmt.Errorf("partition %d: %w", log.partition, block.Err)
		} else {
			offsets[log.partition] = block.Offset
		}
	}
	return offsets, err
}

// firstRecord returns the time of the first record from an offset on. There is none to find where
// only markers and aborted records are left.
func (r logReader) firstRecord(partition int32, from int64) (written time.Time, found bool, err error) {
	for range 100 {
		leader, epoch, err := r.client.LeaderAndEpoch(r.sub.Topic, partition)
		if err != nil {
			return written, false, err
		}
		// However little is asked for, Kafka sends one whole batch.
		request := &sarama.FetchRequest{Version: fetchVersion, MaxBytes: 1, Isolation: sarama.ReadCommitted, SessionEpoch: -1}
		request.AddBlock(r.sub.Topic, partition, from, 1, epoch)
		response, err := leader.Fetch(request)
		if err != nil {
			return written, false, err
		}
		block, err := blockOf(response, r.sub.Topic, partition)
		if err != nil {
			return written, false, err
		}
		got := unpack(block, from)
		if len(got.records) > 0 {
			return got.records[0].Timestamp, true, nil
		} else if got.next == from {
			return written, false, nil
		}
		from = got.next
	}
	return written, true, nil
}
