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

// The targets that are no time. Saved is the position in the database, and Group the group's offset.
const (
	Newest = Target(sarama.OffsetNewest)
	Oldest = Target(sarama.OffsetOldest)
	Saved  = Oldest - 1
	Group  = Oldest - 2
)

// NamedTargets returns them by the names that operators use.
func NamedTargets() map[string]Target {
	return map[string]Target{"oldest": Oldest, "newest": Newest, "saved": Saved, "group": Group}
}

// Time returns the time of a target from At.
func (t Target) Time() (at time.Time, isTime bool) { return time.UnixMilli(int64(t)), t >= 0 }

func (t Target) String() string {
	for name, named := range NamedTargets() {
		if t == named {
			return name
		}
	}
	return time.UnixMilli(int64(t)).UTC().Format(time.RFC3339Nano)
}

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
	// Written is the time of the first record that is read again, if there is one and it has a time.
	Written time.Time `json:"-"`
}

// Reset moves a subscription to other offsets. It changes nothing until Apply.
type Reset struct {
	Moves []Move
	// Members is how many the group has. Kafka takes new offsets only while it has none.
	Members int

	source    Source
	reader    logReader
	self      member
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
	if r.self, err = r.source.member(ctx, r.reader.sub); err != nil {
		return err
	}
	partitions, err := r.source.survey(ctx, r.reader, r.self)
	if err == nil {
		partitions, err = r.reader.checkFingerprints(r.self, partitions)
	}
	if err != nil {
		return err
	}
	for _, p := range partitions {
		move, err := r.planMove(p, to)
		if err != nil {
			return err
		}
		r.Moves, r.takeovers = append(r.Moves, move), append(r.takeovers, p.start.movedTo(move.To))
	}
	return nil
}

func (r *Reset) planMove(p surveyed, to Target) (m Move, err error) {
	m = Move{Partition: p.partition, From: p.start.Next, To: p.start.Next, Oldest: p.oldest, End: p.newest, Replaced: p.start.Replaced}
	switch to {
	case Saved:
	case Group:
		ownAndBehind := p.committed < m.From && !p.signed.isForeignTo(r.self)
		if p.committed != noOffset && p.committed <= p.newest && !ownAndBehind {
			m.To = max(p.committed, p.oldest)
		}
	default:
		m.To, err = r.reader.find(p.partitionLog, to)
	}
	if err != nil || m.To >= m.From {
		return m, err
	}
	first, err := r.reader.firstRecord(p.partitionLog, m.To)
	if first.found && first.written.Unix() > 0 {
		m.Written = first.written
	}
	return m, err
}

// find returns the log's end if no record is as late as the target.
func (r logReader) find(log partitionLog, to Target) (int64, error) {
	found, err := r.offsetsAt([]partitionLog{log}, int64(to))
	if found[log.partition] == noOffset {
		return log.newest, err
	}
	return min(found[log.partition], log.newest), err
}

// Apply moves the saved positions, and then the group's offsets. The other way round, a reset to the
// group's offset that was cut short would have signed that offset, and so have settled for the saved one.
func (r *Reset) Apply(ctx context.Context) error {
	if err := consumerstore.TakePositions(ctx, r.source.Store, r.reader.sub, r.takeovers); err != nil {
		return err
	}
	return r.reader.commit(r.self, r.takeovers)
}

// MayBeCompacted is false only if Kafka is known to delete records from the log's start alone.
func (r *Reset) MayBeCompacted() bool {
	compacted, err := r.reader.isCompacted()
	return compacted || err != nil
}

// Close ends the connections.
func (r *Reset) Close() { r.reader.close() }

// commit sets the offsets of a group that has no members.
func (r logReader) commit(self member, positions []consumerstore.Takeover) error {
	request := &sarama.OffsetCommitRequest{Version: 5, ConsumerGroup: r.group, ConsumerGroupGeneration: sarama.GroupGenerationUndefined}
	for _, p := range positions {
		request.AddBlock(r.sub.Topic, p.Partition, p.Next, sarama.ReceiveTime, self.sign(p.Position))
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
