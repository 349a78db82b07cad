package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// Target is where a reset goes.
type Target int64

// The two ends of a log.
const (
	Oldest = Target(sarama.OffsetOldest)
	Newest = Target(sarama.OffsetNewest)
)

// At is the first record that was written at t or later.
func At(t time.Time) Target { return Target(max(0, t.UnixMilli())) }

// Move is what a reset does in one partition. Its JSON names are public.
type Move struct {
	Partition int32 `json:"partition"`
	From      int64 `json:"from"`
	To        int64 `json:"to"`
	Oldest    int64 `json:"oldest"`
	End       int64 `json:"end"`
	// Replaced says that the log is not the one that the consumer last read.
	Replaced bool `json:"-"`
}

// Reset moves a subscription to other offsets. It changes nothing until Apply.
type Reset struct {
	Moves []Move
	// Members is how many the group has. Kafka takes new offsets only while it has none.
	Members int

	source    Source
	reader    logReader
	takeovers []consumerstore.Takeover
}

// PlanReset returns a reset that the caller closes.
func (s Source) PlanReset(ctx context.Context, sub inboxstore.Subscription, to Target) (*Reset, error) {
	reader, err := s.openReader(ctx, sub)
	if err != nil {
		return nil, err
	}
	r := &Reset{source: s, reader: reader}
	if err := r.plan(ctx, to); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Reset) plan(ctx context.Context, to Target) error {
	members, err := r.reader.members()
	if err != nil {
		return err
	}
	r.Members = len(members)
	partitions, err := r.source.survey(ctx, r.reader)
	if err != nil {
		return err
	}
	for _, p := range partitions {
		offset, err := r.reader.find(p.partitionLog, to)
		if err != nil {
			return err
		}
		r.Moves = append(r.Moves, Move{Partition: p.partition, From: p.start.Next, To: offset, Oldest: p.oldest, End: p.newest, Replaced: p.start.Replaced})
		r.takeovers = append(r.takeovers, p.movedTo(offset))
	}
	return nil
}

// find returns the log's end if no record is as late as the target.
func (r logReader) find(log partitionLog, to Target) (int64, error) {
	found, err := r.offsetsAt([]partitionLog{log}, int64(to))
	if found[log.partition] == noOffset {
		return log.newest, err
	}
	return min(found[log.partition], log.newest), err
}

func (p surveyed) movedTo(offset int64) consumerstore.Takeover {
	takeover := p.start.Takeover
	takeover.Next = offset
	return takeover
}

// Apply moves the group's offsets and the saved positions. A consumer goes by both.
func (r *Reset) Apply(ctx context.Context) error {
	if err := r.reader.commit(r.takeovers); err != nil {
		return err
	}
	return consumerstore.TakePositions(ctx, r.source.Store, r.reader.sub, r.takeovers)
}

// MayBeCompacted is false only if Kafka is known to delete records from the log's start alone.
func (r *Reset) MayBeCompacted(ctx context.Context) bool {
	inspector, err := r.source.Kafka.Inspect(ctx, r.source.Kafka.Config.SessionTimeout)
	if err != nil {
		return true
	}
	defer inspector.Close()
	settings, err := inspector.TopicSettings(r.reader.sub.Topic)
	return err != nil || settings["cleanup.policy"] != "delete"
}

// Close ends the connections.
func (r *Reset) Close() { r.reader.close() }

// commit sets the offsets of a group that has no members.
func (r logReader) commit(positions []consumerstore.Takeover) error {
	request := &sarama.OffsetCommitRequest{Version: 5, ConsumerGroup: r.group, ConsumerGroupGeneration: sarama.GroupGenerationUndefined}
	for _, p := range positions {
		request.AddBlock(r.sub.Topic, p.Partition, p.Next, sarama.ReceiveTime, "")
	}
	response, err := askCoordinator(r, func(b *sarama.Broker) (*sarama.OffsetCommitResponse, error) { return b.CommitOffset(request) })
	for i := 0; i < len(positions) && err == nil; i++ {
		if verdict, answered := response.Errors[r.sub.Topic][positions[i].Partition]; !answered {
			err = sarama.ErrIncompleteResponse
		} else if !errors.Is(verdict, sarama.ErrNoError) {
			err = verdict
		}
	}
	if err != nil {
		return fmt.Errorf("set the offsets of group %q: %w", r.group, err)
	}
	return nil
}
