package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/IBM/sarama"
)

// overshoot is how far beyond each partition's end the group's offset is put.
const overshoot = 5

// logFaults change what Kafka holds, or the group's place in it. Writers go on throughout.
func logFaults() []fault {
	return []fault{
		{name: "records-deleted-unread", lane: kafkaLane, length: 8 * time.Second, replays: true, inject: deleteUnread},
		{name: "offsets-out-of-range", lane: kafkaLane, length: 12 * time.Second, replays: true, inject: overshootOffsets},
		// On SQLite, a frozen consumer could hold the lock that the forwarders need.
		{name: "topic-made-again", lane: kafkaLane, needs: postgres, length: 15 * time.Second, alone: true, inject: remakeTopic},
	}
}

// awaitSpans waits until the partitions of postings are as ok wants them.
func (k *kafka) awaitSpans(ctx context.Context, what string, ok func([]span) bool) (spans []span, err error) {
	err = await(ctx, what, func() (err error) {
		if spans, err = k.spans(postings()); err == nil && !ok(spans) {
			return fmt.Errorf("the oldest, committed and end offsets are %v", spans)
		}
		return err
	})
	return spans, err
}

func (k *kafka) awaitAnswer(ctx context.Context) ([]span, error) {
	return k.awaitSpans(ctx, "Kafka to answer", func([]span) bool { return true })
}

// awaitGrowth waits until every partition has that many records more than it has now.
func (k *kafka) awaitGrowth(ctx context.Context, records int64) error {
	before, err := k.awaitAnswer(ctx)
	if err != nil {
		return err
	}
	_, err = k.awaitSpans(ctx, "every partition to grow", func(now []span) bool { return longer(now, before, records) == partitions })
	return err
}

// longer counts the partitions that end at least that many records later now than before.
func longer(now, before []span, records int64) (count int) {
	for partition := range now {
		if now[partition].end >= before[partition].end+records {
			count++
		}
	}
	return count
}

// keepRecords copies the topic into the history, before Kafka destroys it. It fails if the topic is not at rest.
func (s *strike) keepRecords(ctx context.Context) (spans []span, err error) {
	var records bytes.Buffer
	err = await(ctx, "a copy of the topic", func() error {
		records.Reset()
		before, beforeErr := s.kafka.spans(postings())
		copyErr := s.kafka.copyRecords(ctx, postings(), &records)
		spans, err = s.kafka.spans(postings())
		return errors.Join(beforeErr, copyErr, err, expect(slices.Equal(before, spans)))
	})
	s.note(records.Bytes())
	return spans, err
}

// deleteUnread drops records as retention does while consumers are away, and gets them back by the
// runbook. Newer events reach the consumers before the replay does, and must wait for it.
func deleteUnread(ctx context.Context, s *strike) (string, error) {
	if err := errors.Join(s.stopConsumers(ctx), s.kafka.awaitGrowth(ctx, 1), s.fleet.stopAll(ctx, forwarder)); err != nil {
		return "", err
	}
	spans, err := s.keepRecords(ctx)
	if err != nil {
		return "", err
	}
	unread, ends := sum(spans, span.unread), map[int32]int64{}
	for partition, held := range spans {
		ends[int32(partition)] = held.end
	}
	err = s.kafka.ask(func(_ sarama.Client, admin sarama.ClusterAdmin) error { return admin.DeleteRecords(topic, ends) })
	if err := errors.Join(err, s.fleet.startAll(ctx, consumer), s.fleet.startAll(ctx, forwarder)); err != nil {
		return "", err
	}
	s.deletedUnread += unread
	toldErr := await(ctx, "the loss to be reported", func() error { return s.checkDropped(ctx) })
	var waiting int64
	waitErr := await(ctx, "newer events to wait", func() (err error) {
		waiting, err = s.countWaiting(ctx)
		return errors.Join(err, expect(waiting >= partitions))
	})
	replayed, err := s.operator.change(ctx, "outbox", "replay", "--topic", topic)
	if err := errors.Join(toldErr, waitErr, err); err != nil {
		return "", err
	}
	return fmt.Sprintf("`status` showed the %d records that were deleted unread, and %d aggregates waited until an operator replayed %d events",
		unread, waiting, replayed), awaitEmpty(ctx, "the replay to end the waiting", func() (int64, error) { return s.countWaiting(ctx) })
}

// countWaiting counts the aggregates that `inbox list` shows as waiting for missing events.
func (r *run) countWaiting(ctx context.Context) (int64, error) {
	var heads []struct{ ID string }
	err := r.operator.ask(ctx, &heads, "inbox", "list", "--state", "blocked", "--error", "waits for the missing", "--limit", "10000")
	return int64(len(heads)), err
}

// checkDropped requires that `status` counts the records that were deleted unread, and no others.
func (r *run) checkDropped(ctx context.Context) error {
	var status struct {
		Warnings []struct {
			Kind    string
			Records int64
		}
	}
	if err := r.operator.ask(ctx, &status, "status"); err != nil {
		return err
	}
	var shown int64
	for _, w := range status.Warnings {
		if w.Kind == "records_dropped" {
			shown += w.Records
		}
	}
	if shown != r.deletedUnread {
		return fmt.Errorf("%d records were deleted unread, and `status` shows %d", r.deletedUnread, shown)
	}
	return nil
}

// stopConsumers first lets the group get a place in every partition.
func (s *strike) stopConsumers(ctx context.Context) error {
	_, err := s.kafka.awaitSpans(ctx, "a committed offset in every partition", func(spans []span) bool {
		return !slices.ContainsFunc(spans, func(s span) bool { return s.committed <= s.oldest })
	})
	return errors.Join(err, s.fleet.stopAll(ctx, consumer))
}

// overshootOffsets starts the consumers with offsets beyond the log's end, and restarts them once the log has
// grown past that point. If they had left those offsets standing, they would now leap over unread records.
func overshootOffsets(ctx context.Context, s *strike) (string, error) {
	if err := errors.Join(s.stopConsumers(ctx), s.kafka.awaitGrowth(ctx, overshoot), s.fleet.stopAll(ctx, forwarder)); err != nil {
		return "", err
	}
	spans, err := s.kafka.awaitAnswer(ctx)
	if err != nil {
		return "", err
	}
	err = await(ctx, "the offsets to be set", func() error { return s.kafka.commitBeyond(spans) })
	started := time.Now()
	if err := errors.Join(err, s.fleet.startAll(ctx, consumer)); err != nil {
		return "", err
	}
	err = errors.Join(
		awaitEmpty(ctx, "every partition to move", s.partitionsStillSince(ctx, started)), s.fleet.stopAll(ctx, consumer),
		s.fleet.startAll(ctx, forwarder))
	_, growthErr := s.kafka.awaitSpans(ctx, "the log to pass the offsets", func(now []span) bool { return longer(now, spans, overshoot) == partitions })
	return fmt.Sprintf("the offsets of %d partitions were %d beyond the end, and the log then grew past them", partitions, overshoot),
		errors.Join(err, growthErr, s.fleet.startAll(ctx, consumer))
}

func (k *kafka) commitBeyond(spans []span) error {
	return k.ask(func(client sarama.Client, _ sarama.ClusterAdmin) error {
		c, err := client.Coordinator(group)
		if err != nil {
			return err
		}
		request := &sarama.OffsetCommitRequest{Version: 2, ConsumerGroup: group, ConsumerGroupGeneration: -1, RetentionTime: -1}
		for p, s := range spans {
			request.AddBlock(topic, int32(p), s.end+overshoot, 0, "")
		}
		if _, err := c.CommitOffset(request); err != nil {
			return err
		}
		now, err := k.spans(postings())
		return errors.Join(err, expect(sum(now, func(s span) int64 { return s.committed - s.end }) == overshoot*partitions))
	})
}

// remakeTopic replaces the topic twice under running processes. The first new log is shorter than the
// consumers' place in the old one. The second is longer by the time they look, so their old place seems valid.
func remakeTopic(ctx context.Context, s *strike) (string, error) {
	if _, err := s.deleteTopic(ctx); err != nil {
		return "", err
	}
	if err := errors.Join(s.createTopic(ctx), s.kafka.awaitGrowth(ctx, 1)); err != nil {
		return "", err
	}
	old, err := s.deleteTopic(ctx)
	if err != nil {
		return "", err
	}
	s.outage(ctx, s.kafka.proxies...)
	err = errors.Join(s.fleet.signalAll(consumer, syscall.SIGSTOP), s.createTopic(ctx))
	now, growthErr := s.kafka.awaitSpans(ctx, "the new log to outgrow the old", func(now []span) bool { return longer(now, old, 0) >= partitions/4 })
	if err := errors.Join(err, growthErr, s.fleet.signalAll(consumer, syscall.SIGCONT)); err != nil {
		return "", err
	}
	return fmt.Sprintf("the topic was made again twice, and %d partitions outgrew the consumers' old place before they looked", longer(now, old, 0)), nil
}

// deleteTopic destroys no unread record: new events wait in the outbox until the consumers have caught up.
func (s *strike) deleteTopic(ctx context.Context) (spans []span, err error) {
	s.kafka.refuse(1, s.pick)
	defer s.kafka.refuse(0, s.pick)
	if err := awaitEmpty(ctx, "the consumers to catch up", func() (int64, error) { return s.kafka.unread(postings()) }); err != nil {
		return nil, err
	}
	if spans, err = s.keepRecords(ctx); err != nil {
		return nil, err
	}
	return spans, s.kafka.ask(func(_ sarama.Client, admin sarama.ClusterAdmin) error { return admin.DeleteTopic(topic) })
}

// createTopic allows for a deletion that some broker has yet to hear of.
func (s *strike) createTopic(ctx context.Context) error {
	return await(ctx, "the topic to be made again", func() error { return s.kafka.create(ctx, postings()) })
}
