package kafka

import (
	"context"
	"sync"

	"github.com/IBM/sarama"
)

// sharedClient is the one client through which all of a process's subscriptions ask about their topics and groups.
// It is open for as long as any of them holds it. A subscriber's own client would not do: an answer there waits
// behind a fetch or a join.
type sharedClient struct {
	mu      sync.Mutex
	holders int
	client  sarama.Client
	cut     context.CancelFunc
}

// holdClient returns the shared client, and holds it until ctx ends or release is called. The caller calls release.
func (k Cluster) holdClient(ctx context.Context) (client sarama.Client, release func(), err error) {
	shared := k.shared
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.holders == 0 {
		connections, cut := context.WithCancel(context.Background())
		cfg := k.ClientConfig(connections, k.Config.SessionTimeout)
		cfg.Metadata.AllowAutoTopicCreation, cfg.Metadata.Retry.Max = false, 2
		if shared.client, err = sarama.NewClient(k.addresses(), cfg); err != nil {
			cut()
			return nil, nil, err
		}
		shared.cut = cut
	}
	shared.holders++
	letGo := sync.OnceFunc(shared.letGo)
	forget := context.AfterFunc(ctx, letGo) // so that no question to a silent broker delays the process's stop
	return shared.client, func() {
		forget()
		letGo()
	}, nil
}

func (s *sharedClient) letGo() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders--; s.holders == 0 {
		s.cut()
		_ = s.client.Close() // fails only if it is closed
	}
}
