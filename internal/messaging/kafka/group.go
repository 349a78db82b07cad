package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"
)

// groupClient makes a sarama group that keeps the membership and the offsets, and fetches nothing.
// watermill-kafka has no way to give its own group a client, so we join the group ourselves.
type groupClient struct{ sarama.Client }

// RefreshMetadata overlooks a partition with no leader, for which sarama would not join at all.
func (c groupClient) RefreshMetadata(topics ...string) error {
	if err := c.Client.RefreshMetadata(topics...); !errors.Is(err, sarama.ErrLeaderNotAvailable) {
		return err
	}
	return nil
}

// PartitionNotReadable keeps sarama from starting its own fetches, whose memory nothing bounds.
func (groupClient) PartitionNotReadable(string, int32) bool { return true }

// attend takes part in the group's sessions until ctx ends or one cannot begin.
func (s *subscription) attend(ctx context.Context, cfg *sarama.Config) error {
	client, err := sarama.NewClient(s.Kafka.addresses(), cfg)
	if err != nil {
		return err
	}
	defer client.Close()
	group, err := sarama.NewConsumerGroupFromClient(s.Group, groupClient{client})
	if err != nil {
		return err
	}
	defer group.Close()
	s.background.Go(func() {
		for err := range group.Errors() {
			s.troubled(err)
		}
	})
	for err == nil && ctx.Err() == nil {
		session, rejoin := context.WithCancel(ctx)
		s.rejoin = rejoin
		err = group.Consume(session, []string{s.Topic}, s)
		rejoin()
	}
	return err
}

// rebalanceTimeout can be short: handlers are cancelled, so members rejoin promptly.
func (s Source) rebalanceTimeout() time.Duration {
	return max(s.Kafka.Config.SessionTimeout, 5*time.Second)
}

// readTimeout outlasts a rebalance, since a join is answered only when that is over.
func (s Source) readTimeout() time.Duration { return s.rebalanceTimeout() + 2*time.Second }

func (s Source) groupConfig(ctx context.Context, self member) *sarama.Config {
	session := s.Kafka.Config.SessionTimeout
	cfg := s.Kafka.ClientConfig(ctx, s.readTimeout())
	cfg.Consumer.Group.Member.UserData = self.userData()
	cfg.Consumer.Group.Session.Timeout = session
	cfg.Consumer.Group.Heartbeat.Interval = min(session/5, time.Second)
	cfg.Consumer.Group.Rebalance.Timeout = s.rebalanceTimeout()
	cfg.Consumer.Group.Rebalance.Retry.Backoff = 250 * time.Millisecond
	cfg.Consumer.Return.Errors = true
	cfg.Metadata.Retry.Max = 2
	return cfg
}
