package kafka

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/messaging"
)

// missingTopicMemory is how long the news that a topic is unusable is trusted.
const missingTopicMemory = 200 * time.Millisecond

// knownTopics keeps sends to a missing topic away from sarama, which would answer them for
// ten seconds with "circuit breaker is open" instead of the cause.
type knownTopics struct {
	ensure func(topic string) error
	mu     sync.Mutex
	checks map[string]*topicCheck
}

type topicCheck struct {
	done chan struct{}
	err  error
	at   time.Time
}

func (c *topicCheck) stale() bool {
	select {
	case <-c.done:
		return c.err != nil && time.Since(c.at) > missingTopicMemory
	default:
		return false
	}
}

// check asks the cluster once, however many senders wait for the answer.
func (t *knownTopics) check(ctx context.Context, topic string) error {
	t.mu.Lock()
	check := t.checks[topic]
	ours := check == nil || check.stale()
	if ours {
		check = &topicCheck{done: make(chan struct{})}
		t.checks[topic] = check
	}
	t.mu.Unlock()
	if ours {
		check.err = t.ensure(topic)
		check.at = time.Now()
		close(check.done)
	}
	select {
	case <-check.done:
		return check.err
	case <-ctx.Done():
		return messaging.ErrUnanswered
	}
}

func (t *knownTopics) forget(topic string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.checks, topic)
}
