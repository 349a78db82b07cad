package kafka

import (
	"errors"
	"strings"
	"sync"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/config"
)

var errPartitionsAdded = errors.New("the topic's number of partitions has changed")

// agreeingPartitioner fails if a topic's number of partitions is not the first one seen. Single records and
// runs go through clients that learn of new partitions at different times, and would place one key in two.
type agreeingPartitioner struct {
	sarama.DynamicConsistencyPartitioner
	counts *sync.Map // by topic
}

func newPartitioners(name string) sarama.PartitionerConstructor {
	counts, construct := &sync.Map{}, sarama.NewMurmur2Partitioner
	if strings.EqualFold(name, config.SaramaPartitioner) {
		construct = sarama.NewHashPartitioner
	}
	return func(topic string) sarama.Partitioner {
		return agreeingPartitioner{construct(topic).(sarama.DynamicConsistencyPartitioner), counts} // both hash partitioners are
	}
}

func (p agreeingPartitioner) Partition(record *sarama.ProducerMessage, partitions int32) (int32, error) {
	if record.Key != nil {
		if first, _ := p.counts.LoadOrStore(record.Topic, partitions); first != partitions {
			return -1, errPartitionsAdded
		}
	}
	return p.DynamicConsistencyPartitioner.Partition(record, partitions)
}
