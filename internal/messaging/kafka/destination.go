package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/eapache/go-resiliency/breaker"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/wait"
)

type destination struct {
	kafka   Cluster
	timeout time.Duration
	topics  knownTopics
	// Kafka refuses a batch as a whole, so suspects go through solo, one at a time.
	batching, solo producer
	soloTurn       chan struct{}

	learning     sync.WaitGroup
	stopLearning context.CancelFunc
}

// Destination returns a destination that waits for at most timeout on the network.
func (k Cluster) Destination(timeout time.Duration) messaging.Destination {
	d := &destination{
		kafka: k, timeout: timeout,
		topics: knownTopics{
			ensure: func(topic string) error { return k.EnsureTopic(context.Background(), topic, timeout) },
			checks: map[string]*topicCheck{},
		},
		batching: producer{kafka: k, timeout: timeout},
		solo:     producer{kafka: k, timeout: timeout},
		soloTurn: make(chan struct{}, 1),
	}
	ctx, stop := context.WithCancel(context.Background())
	d.stopLearning = stop
	d.learning.Go(func() {
		for wait.Sleep(ctx, learnEvery) {
			_ = k.Ping(ctx, timeout) // a send will tell if the cluster is down
		}
	})
	return d
}

func (d *destination) Send(ctx context.Context, run ...messaging.Record) error {
	err := d.send(ctx, run)
	if err != nil && (errors.Is(err, sarama.ErrUnknownTopicOrPartition) || errors.Is(err, sarama.ErrTopicAuthorizationFailed)) {
		return fmt.Errorf("%w: %w", messaging.ErrTopic, err)
	}
	return err
}

func (d *destination) send(ctx context.Context, run []messaging.Record) error {
	record := run[0]
	if err := d.topics.check(ctx, record.Topic); err != nil {
		return err
	}
	if !record.RefusedAlone {
		if err := d.batching.send(ctx, run...); !refusesWholeBatch(err) {
			return d.explain(err, &d.batching, record.Topic)
		}
	}
	if len(run) > 1 {
		return messaging.ErrRunRefused
	}
	return d.sendAlone(ctx, record)
}

func (d *destination) sendAlone(ctx context.Context, record messaging.Record) error {
	turn, cancel := halfOf(ctx)
	defer cancel()
	select {
	case d.soloTurn <- struct{}{}:
		defer func() { <-d.soloTurn }()
	case <-turn.Done():
		return messaging.ErrUntried
	}
	err := d.solo.send(ctx, record)
	if refusesWholeBatch(err) {
		return fmt.Errorf("%w: %w", messaging.ErrRefusedAlone, verdict(err))
	}
	return d.explain(err, &d.solo, record.Topic)
}

func refusesWholeBatch(err error) bool {
	return err != nil && (errors.Is(err, sarama.ErrMessageSizeTooLarge) || errors.Is(err, sarama.ErrMessageSetSizeTooLarge) ||
		errors.Is(err, sarama.ErrInvalidRecord) || errors.Is(err, sarama.ErrInvalidMessage))
}

// verdict returns the broker's own answer in err, or nil.
func verdict(err error) error {
	if answer := sarama.ErrNoError; errors.As(err, &answer) {
		return answer
	}
	return nil
}

func (d *destination) explain(err error, from *producer, topic string) error {
	switch refusal := loginRefusal(err, d.kafka.Config.SASL.Mechanism); {
	case err == nil:
		return nil
	case refusal != nil: // a verdict, but not on the event
		return fmt.Errorf("%w: %w", messaging.ErrUnanswered, refusal)
	case errors.Is(err, errPartitionsAdded):
		from.retire(0)
		return messaging.ErrUntried
	case errors.Is(err, breaker.ErrBreakerOpen):
		// sarama would go on refusing for ten seconds, even once the partition is back.
		from.retire(500 * time.Millisecond)
		d.topics.forget(topic)
		return fmt.Errorf("%w: the partition has no reachable leader", messaging.ErrUnanswered)
	case errors.Is(err, context.DeadlineExceeded):
		from.retire(d.timeout) // or the records that were given up would still queue before new ones
		return fmt.Errorf("%w in %s", messaging.ErrUnanswered, d.timeout)
	case errors.Is(err, sarama.ErrUnknownTopicOrPartition):
		d.topics.forget(topic)
		return verdict(err)
	case errors.Is(err, sarama.ErrOutOfBrokers), verdict(err) == nil:
		return fmt.Errorf("%w: %w", messaging.ErrUnanswered, err)
	}
	return verdict(err)
}

func (d *destination) RunBytes() int {
	return min(d.kafka.Config.MaxMessageBytes, d.kafka.requestBytes())
}

func (d *destination) Probe(ctx context.Context) error {
	err := d.Ping(ctx)
	if err != nil { // start afresh, with no queued records and no open circuit breakers
		d.batching.retire(0)
		d.solo.retire(0)
	}
	return err
}

func (d *destination) Ping(ctx context.Context) error { return d.kafka.Ping(ctx, d.timeout) }

func (d *destination) Close() {
	d.stopLearning()
	d.learning.Wait()
	d.batching.close()
	d.solo.close()
}
