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
	committed      int64
}

// start is where a partition's new owner begins, and the position that it saves first.
type start struct {
	consumerstore.Takeover
	offset int64
	// ahead is set if the group's offset had passed records that the position has not.
	ahead bool
}

// decideStart weighs the saved position against the group's offset. Reading a record again is
// safe, and skipping one is not, so the lower wins.
func decideStart(saved consumerstore.Position, log partitionLog) start {
	known := saved.Epoch > 0
	haveIDs := saved.TopicID != "" && log.topicID != ""
	sameTopic, otherTopic := haveIDs && saved.TopicID == log.topicID, haveIDs && saved.TopicID != log.topicID
	beyondEnd := log.committed > log.newest

	var s start
	s.Position = consumerstore.Position{Partition: log.partition, TopicID: cmp.Or(log.topicID, saved.TopicID), End: log.newest, Epoch: saved.Epoch + 1}
	if otherTopic || max(saved.Next, saved.End) > log.newest || (beyondEnd && !sameTopic) {
		s.Replaced, s.offset, s.Next = true, log.oldest, log.oldest
		switch unread := max(0, saved.End-saved.Next); {
		case otherTopic:
			s.Dropped = unread + log.oldest
		case sameTopic: // it lost its tail, as in an unclean election
			s.Dropped = max(0, log.oldest-saved.Next) + min(unread, saved.End-log.newest)
		default:
			s.Dropped = unread
		}
		return s
	}

	handled := saved.Next
	s.ahead = known && log.committed > saved.Next
	switch {
	case !known && log.committed == noOffset:
		handled = log.oldest // a new consumer has missed nothing
	case log.committed == noOffset:
		log.committed = handled // the inbox may have forgotten what came before
	case !known:
		handled = log.committed
	}
	s.offset = max(min(log.committed, handled), log.oldest)
	s.Next, s.Dropped = max(handled, log.oldest), max(0, log.oldest-handled)
	return s
}
