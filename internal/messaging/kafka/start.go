package kafka

import (
	"cmp"

	"github.com/IBM/sarama"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

// noOffset is the committed offset of a group that has none.
const noOffset = -1

// partitionLog is what Kafka says of one partition.
type partitionLog struct {
	partition      int32
	leader         *sarama.Broker // only its id and address
	topicID        string         // empty before Kafka 2.8
	oldest, newest int64
	groupOffset
	// rewritten is set once the log is known to have lost the last record before the saved position.
	rewritten bool
}

// start is where a partition's new owner begins, which is also the position that it saves first.
type start struct {
	consumerstore.Takeover
	// disputed says that another program may have handled the records up to the group's offset.
	// Neither repeating nor skipping them is safe.
	disputed bool
}

// decideStart goes by the saved position. The group's offset counts only if there is none.
func decideStart(self member, saved consumerstore.Position, log partitionLog) start {
	haveIDs := saved.TopicID != "" && log.topicID != ""
	sameTopic, otherTopic := haveIDs && saved.TopicID == log.topicID, haveIDs && saved.TopicID != log.topicID
	beyondEnd := log.committed > log.newest

	var s start
	s.From = saved.Next
	s.Position = consumerstore.Position{Partition: log.partition, TopicID: cmp.Or(log.topicID, saved.TopicID), End: log.newest, Epoch: saved.Epoch + 1}
	if otherTopic || log.rewritten || max(saved.Next, saved.End) > log.newest || (beyondEnd && !sameTopic) {
		s.Replaced, s.First, s.Next = true, log.oldest, log.oldest
		switch unread := max(0, saved.End-saved.Next); {
		case otherTopic:
			s.Dropped = unread + log.oldest
		case sameTopic && !log.rewritten: // it lost its tail, as in an unclean election
			s.Dropped = max(0, log.oldest-saved.Next) + min(unread, saved.End-log.newest)
		default:
			s.Dropped = unread
		}
		return s
	}

	var handled int64
	switch {
	case saved.Epoch > 0:
		handled, s.First, s.Last = saved.Next, saved.First, saved.Last
		s.disputed = log.committed > max(handled, log.oldest) && !beyondEnd && log.signed.isForeignTo(self)
	case log.committed == noOffset:
		handled, s.First = log.oldest, log.oldest // a new consumer has missed nothing
	case log.signed.isOf(self): // the database was restored to before the first position was saved
		handled, s.First = log.signed.First, log.signed.First
	default:
		handled, s.First = log.committed, log.committed
	}
	s.Next, s.Dropped = max(handled, log.oldest), max(0, log.oldest-handled)
	return s
}

// movedTo is s for an owner that begins elsewhere, on purpose.
func (s start) movedTo(offset int64) consumerstore.Takeover {
	if offset != s.Next {
		s.Next, s.First, s.Last = offset, min(s.First, offset), consumerstore.Fingerprint{}
	}
	return s.Takeover
}
