package kafka

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/config"
)

const (
	// learntBrokers bounds the connections of one probe.
	learntBrokers = 8
	// learnEvery is how soon a forwarder knows a broker that has joined the cluster.
	learnEvery = 30 * time.Second
)

// NewCluster returns a cluster that remembers its brokers, and so outlives those in kafka.brokers.
func NewCluster(service string, cfg config.Kafka) Cluster {
	return Cluster{
		Service: service, Config: cfg,
		learnt: &atomic.Pointer[[]string]{}, refused: newRefusals(), shared: &sharedClient{}, budget: &budget{}, tokens: newTokenSource(cfg.SASL),
	}
}

// addresses are the configured brokers, and then some that the cluster has named.
func (k Cluster) addresses() []string {
	if learnt := k.learnt.Load(); learnt != nil {
		return slices.Concat(k.Config.Brokers, *learnt)
	}
	return k.Config.Brokers
}

func (k Cluster) learn(metadata *sarama.MetadataResponse) {
	var others []string
	for _, broker := range metadata.Brokers {
		if len(others) < learntBrokers && !slices.Contains(k.Config.Brokers, broker.Addr()) {
			others = append(others, broker.Addr())
		}
	}
	k.learnt.Store(&others)
}
