package forwarder

import (
	"errors"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	clockstore "github.com/millrace/millrace/internal/store/clock"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// A topic that is missing or forbidden refuses all its aggregates alike. Once their backoff is
// at its longest, a few keep that pace and the others rest far longer. The first
// success wakes them all. Benchmark: blocked.
const (
	keptPacePerPeriod = 10
	restFactor        = 20
)

// TimeLimits say how far ahead a forwarder sets the times of the outbox's rows.
func TimeLimits(cfg config.Forwarder) []clockstore.TimeLimit {
	return clockstore.OutboxTimeLimits(cfg.Lease, min(cfg.Backoff.Max, clockstore.Never/restFactor)*restFactor)
}

// The classes of failure that change what is done next, as the outbox stores them.
const (
	classTopic   = "topic"
	classRefused = "refused"
)

// topicTrouble counts, for each topic, in the current period, the aggregates that kept the pace and the wake-ups.
type topicTrouble struct {
	backoff  wait.Backoff
	since    time.Time
	keptPace map[string]int
	woken    map[string]bool
}

// decide decides how long each failed row waits, and which topics are usable again.
func (t *topicTrouble) decide(outcomes []outcome, now time.Time) *settlement {
	if now.Sub(t.since) > t.backoff.Max/8 {
		t.since, t.keptPace, t.woken = now, map[string]int{}, map[string]bool{}
	}
	due := &settlement{outcomes: outcomes}
	for _, o := range outcomes {
		if head := &o.chain.Rows[0]; o.sent > 0 && head.ErrorClass == classTopic && !t.woken[head.Topic] {
			t.woken[head.Topic], due.mended = true, append(due.mended, head.Topic)
		}
		if o.err != nil {
			due.failed = append(due.failed, t.failure(&o.chain.Rows[o.sent], o.err))
		}
	}
	return due
}

func (t *topicTrouble) failure(row *outboxstore.Row, err error) outboxstore.Failure {
	f := outboxstore.Failure{Ref: row.Ref, Wait: t.backoff.After(row.Attempts + 1), Error: telemetry.ErrorText(err)}
	if errors.Is(err, messaging.ErrRefusedAlone) {
		f.Class = classRefused
	} else if errors.Is(err, messaging.ErrTopic) {
		f.Class = classTopic
	}
	if f.Class == classTopic && f.Wait >= t.backoff.Max/2 {
		if t.keptPace[row.Topic]++; t.keptPace[row.Topic] > keptPacePerPeriod {
			f.Wait *= restFactor
		}
	}
	return f
}
