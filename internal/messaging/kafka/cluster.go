package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
)

// askAnyBroker puts a question to all the known brokers over new connections, and
// returns the first answer, so that a silent broker delays nothing.
func askAnyBroker[T any](ctx context.Context, k Cluster, timeout time.Duration, ask func(*sarama.Broker, *sarama.Config) (T, error)) (T, error) {
	type reply struct {
		value T
		err   error
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	addresses := k.addresses()
	replies := make(chan reply, len(addresses))
	for _, address := range addresses {
		asking.Go(func() {
			var r reply
			broker, cfg := sarama.NewBroker(address), k.ClientConfig(ctx, timeout)
			defer broker.Close()
			if r.err = connect(broker, cfg); r.err == nil {
				r.value, r.err = ask(broker, cfg)
				r.err = explainFirstRequest(r.err, k.Config.SASL)
			}
			if errors.Is(r.err, errToken) {
				k.tokens.refused()
			}
			if r.err != nil && ctx.Err() != nil && !errors.As(r.err, new(credentialError)) {
				r.err = fmt.Errorf("silent for %s", timeout)
			}
			if r.err != nil {
				r.err = fmt.Errorf("%s: %w", address, r.err)
			}
			replies <- r
		})
	}
	failure := reply{err: messaging.ErrUnanswered}
	for range addresses {
		r := <-replies
		if r.err == nil {
			return r.value, nil
		}
		failure.err = fmt.Errorf("%w; %w", failure.err, r.err)
	}
	return failure.value, failure.err
}

// connect waits for the outcome, since sarama's Open only starts to dial.
func connect(broker *sarama.Broker, cfg *sarama.Config) error {
	if err := broker.Open(cfg); err != nil {
		return err
	}
	_, err := broker.Connected()
	return cmp.Or(loginRefusal(err, string(cfg.Net.SASL.Mechanism)), err)
}

// Ping fails unless some broker accepts our credentials and answers.
func (k Cluster) Ping(ctx context.Context, timeout time.Duration) error {
	// Asking needs no ACL, but shows a missing login, which connecting does not.
	_, err := k.metadata(ctx, timeout, []string{}, false)
	return err
}

func (k Cluster) metadata(ctx context.Context, timeout time.Duration, topics []string, mayCreate bool) (*sarama.MetadataResponse, error) {
	metadata, err := askAnyBroker(ctx, k, timeout, func(b *sarama.Broker, cfg *sarama.Config) (*sarama.MetadataResponse, error) {
		request := sarama.NewMetadataRequest(cfg.Version, nil)
		request.Topics, request.AllowAutoTopicCreation = topics, mayCreate // the constructor would take no topic for all
		return b.GetMetadata(request)
	})
	if err == nil {
		k.learn(metadata)
	}
	return metadata, err
}

// EnsureTopic fails unless the topic exists or could be created: by us under
// kafka.create_topics, else by the broker if it does so for any client.
func (k Cluster) EnsureTopic(ctx context.Context, topic string, timeout time.Duration) error {
	weCreate := k.Config.CreateTopics.Partitions > 0
	metadata, err := k.metadata(ctx, timeout, []string{topic}, !weCreate)
	if err != nil {
		return err
	}
	for _, found := range metadata.Topics {
		switch unknown := errors.Is(found.Err, sarama.ErrUnknownTopicOrPartition); {
		case unknown && weCreate:
			return k.createTopic(ctx, topic, timeout)
		case unknown:
			return fmt.Errorf("unknown topic %q: create it, or set kafka.create_topics: %w", topic, found.Err)
		case !errors.Is(found.Err, sarama.ErrNoError):
			return fmt.Errorf("topic %q: %w", topic, found.Err)
		}
	}
	return nil
}

// UncleanElection is the topic's setting that lets a replica lead although it lacks acknowledged records.
const UncleanElection = "unclean.leader.election.enable"

// createTopic meets the conditions of the guarantees, as far as the number of replicas allows.
func (k Cluster) createTopic(ctx context.Context, topic string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	admin, err := k.admin(ctx, timeout)
	if err != nil {
		return err
	}
	defer admin.Close()
	layout := k.Config.CreateTopics
	detail := &sarama.TopicDetail{
		NumPartitions:     int32(layout.Partitions), // the configuration bounds both
		ReplicationFactor: int16(layout.Replicas),   // as above
		ConfigEntries:     map[string]*string{UncleanElection: new("false")},
	}
	if layout.Replicas > 1 {
		detail.ConfigEntries["min.insync.replicas"] = new(strconv.Itoa(layout.Replicas/2 + 1))
	}
	err = admin.CreateTopic(topic, detail, false)
	if errors.Is(err, sarama.ErrPolicyViolation) || errors.Is(err, sarama.ErrInvalidConfig) {
		// A hosted Kafka may keep that setting to itself. Doctor says if it has it on.
		delete(detail.ConfigEntries, UncleanElection)
		err = admin.CreateTopic(topic, detail, false)
	}
	if err != nil && !errors.Is(err, sarama.ErrTopicAlreadyExists) {
		return fmt.Errorf("create topic %q: %w", topic, err)
	}
	return nil
}

// admin connects an administrative client, which the caller closes.
func (k Cluster) admin(ctx context.Context, timeout time.Duration) (sarama.ClusterAdmin, error) {
	cfg := k.ClientConfig(ctx, timeout)
	cfg.Metadata.Full = true // it has no other way to find the controller
	cfg.Metadata.AllowAutoTopicCreation = false
	admin, err := sarama.NewClusterAdmin(k.addresses(), cfg)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", messaging.ErrUnanswered, err)
	}
	return admin, nil
}
