package kafka

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill"

	"github.com/millrace/millrace/internal/messaging"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
)

var errFetch = errors.New("a partition cannot be fetched: see `millrace doctor`")

// trouble feeds a stall's watch from the failures that sarama retries by itself. sarama
// reports no recovery, so trouble is over once a retry has had the time to fail, and has not.
type trouble struct {
	watch  *telemetry.Watch
	quiet  time.Duration
	report func(error)
	ended  func()
	// refetches rises before sarama fetches from a new leader, or over a new connection.
	refetches atomic.Int64

	mu   sync.Mutex
	err  error
	last time.Time
}

func (s Source) newTrouble(sub inboxstore.Subscription) *trouble {
	return &trouble{
		watch: s.Telemetry.Stalls.Watch(messaging.LoopName("fetch", sub)),
		quiet: s.readTimeout() + 2*messaging.LongestBackoff,
		ended: func() { s.Report(messaging.Fetching, nil) },
		report: func(err error) {
			s.Report(messaging.Fetching, err)
			s.Telemetry.Quiet.Warn("Kafka consumer error", "consumer", sub.Consumer, "topic", sub.Topic, "error", telemetry.ErrorText(err))
		},
	}
}

func (t *trouble) note(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err, t.last = err, time.Now()
	t.watch.Failed(err)
}

func (t *trouble) latest() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

func (t *trouble) clearIfQuiet() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.last) > t.quiet {
		t.watch.Passed()
		t.ended()
	}
}

// fetchBackoff is the only sign of the failed fetches that sarama thinks routine. One is, as when a leader moves.
func (t *trouble) fetchBackoff(failures int) time.Duration {
	t.refetches.Add(1)
	if failures > 1 {
		t.note(errFetch)
		t.report(errFetch)
	}
	return messaging.ConsumeBackoff(failures)
}

// subscriberLog is the subscriber's logger, which is its only way to report an error.
type subscriberLog struct {
	watermill.NopLogger
	trouble *trouble
}

func (l subscriberLog) Error(_ string, err error, _ watermill.LogFields) {
	l.trouble.note(err)
	l.trouble.report(err)
}

func (l subscriberLog) With(watermill.LogFields) watermill.LoggerAdapter { return l }
