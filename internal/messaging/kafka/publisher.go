package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// Publisher is the Watermill publisher through which every event reaches Kafka. watermill-kafka's own
// sends messages one by one, and no producer promises which records share a batch, so this one builds
// the batch itself. It never retries: the outbox does, where attempts are counted.
type Publisher struct {
	kafka   Cluster
	timeout time.Duration
	topics  *topicLayouts
	batcher *batcher

	cut     context.CancelFunc
	working sync.WaitGroup
}

// Publisher returns a publisher that waits for at most timeout on the network. It connects at its first use.
func (k Cluster) Publisher(timeout time.Duration) *Publisher {
	lifetime, cut := context.WithCancel(context.Background())
	p := &Publisher{kafka: k, timeout: timeout, cut: cut}
	p.topics = newTopicLayouts(lifetime, k, timeout, &p.working)
	p.batcher = newBatcher(lifetime, k, timeout, &p.working)
	p.working.Go(p.topics.keepFresh)
	return p
}

// Publish writes the messages within one record batch, which Kafka appends whole or not at all, and
// returns once every in-sync replica has it. The first message's context holds the placement of them all.
func (p *Publisher) Publish(topic string, messages ...*message.Message) error {
	if len(messages) == 0 {
		return nil
	}
	return blameTopic(p.publish(messages[0].Context(), topic, messages))
}

// Layout implements messaging.Destination.
func (p *Publisher) Layout(ctx context.Context, topic string, afresh bool) (outboxstore.Layout, error) {
	layout, err := p.topics.layoutOf(ctx, topic, afresh)
	if err != nil {
		return outboxstore.Layout{}, blameTopic(err)
	}
	return layout.summary(), nil
}

// KnownLayouts implements messaging.Destination.
func (p *Publisher) KnownLayouts(ctx context.Context, also []string) map[string]outboxstore.Layout {
	if len(also) > 0 {
		p.topics.learnAbout(ctx, also)
	}
	return p.topics.trusted()
}

func blameTopic(err error) error {
	if errors.Is(err, sarama.ErrUnknownTopicOrPartition) || errors.Is(err, sarama.ErrTopicAuthorizationFailed) {
		return fmt.Errorf("%w: %w", messaging.ErrTopic, err)
	}
	return err
}

func (p *Publisher) publish(ctx context.Context, topic string, messages []*message.Message) error {
	layout, err := p.topics.layoutOf(ctx, topic, false)
	if err != nil {
		return err
	}
	placement := messaging.PlacementOf(ctx)
	partition, leader, err := p.topics.place(layout, placement)
	if err == nil {
		run := runOf(partitionID{topic, partition}, placement.Key, messages)
		err = p.batcher.send(ctx, leader, run, placement.Alone)
		if refusesWholeBatch(err) && len(messages) == 1 && !placement.Alone { // another in its batch may be at fault
			err = p.batcher.send(ctx, leader, run, true)
		}
	}
	switch {
	case err == nil, errors.Is(err, messaging.ErrUntried):
		return err
	case refusesWholeBatch(err) && len(messages) > 1:
		return messaging.ErrRunRefused
	case refusesWholeBatch(err):
		return fmt.Errorf("%w: %w", messaging.ErrRefusedAlone, err)
	}
	layout.doubted.Store(true) // the leader may have moved, or the topic gone
	return p.explain(err)
}

// refusesWholeBatch reports whether err may be any one record's fault.
func refusesWholeBatch(err error) bool {
	return errors.Is(err, sarama.ErrMessageSizeTooLarge) || errors.Is(err, sarama.ErrMessageSetSizeTooLarge) ||
		errors.Is(err, sarama.ErrInvalidRecord) || errors.Is(err, sarama.ErrInvalidMessage)
}

// explain tells the broker's verdict on the events from the lack of one.
func (p *Publisher) explain(err error) error {
	if refusal := loginRefusal(err, p.kafka.Config.SASL.Mechanism); refusal != nil {
		return fmt.Errorf("%w: %w", messaging.ErrUnanswered, refusal)
	} else if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w in %s", messaging.ErrUnanswered, p.timeout)
	} else if verdict, answered := errors.AsType[sarama.KError](err); answered {
		return verdict
	}
	return fmt.Errorf("%w: %w", messaging.ErrUnanswered, err)
}

// RunBytes implements messaging.Destination.
func (p *Publisher) RunBytes() int {
	return min(p.kafka.Config.MaxMessageBytes, p.kafka.requestBytes())
}

// requestBytes is what the records of one request may take.
func (k Cluster) requestBytes() int {
	const header, kafkasDefault = 256, 100 << 20
	return cmp.Or(k.Config.MaxRequestBytes, kafkasDefault) - header
}

// Probe implements messaging.Destination. After an outage, old connections and leaders would cost events an attempt.
func (p *Publisher) Probe(ctx context.Context) error {
	err := p.Ping(ctx)
	if err != nil {
		p.topics.forget()
		p.batcher.distrustConnections()
	}
	return err
}

// Ping implements messaging.Destination.
func (p *Publisher) Ping(ctx context.Context) error { return p.kafka.Ping(ctx, p.timeout) }

// Close cuts the connections. Call it after the last Publish has returned.
func (p *Publisher) Close() error {
	p.cut()
	p.working.Wait()
	p.batcher.close()
	return nil
}
