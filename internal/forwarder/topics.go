package forwarder

import (
	"errors"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/wait"
)

// A topic that is missing or forbidden refuses all its aggregates alike. Once their backoff is
// at its longest, a few scouts keep that pace and the others rest far longer. The first
// success wakes them all.
const (
	scoutsPerPeriod = 10
	restFactor      = 20
)

// Horizons say how far ahead a forwarder sets the times of the outbox's rows.
func Horizons(cfg config.Forwarder) []store.Horizon {
	return store.OutboxHorizons(cfg.Lease, min(cfg.Backoff.Max, store.Never/restFactor)*restFactor)
}

// topicTrouble belongs to the one goroutine that settles.
type topicTrouble struct {
	backoff config.Backoff
	since   time.Time
	scouts  map[string]int
	woken   map[string]bool
}

func (t *topicTrouble) advance(now time.Time) {
	if now.Sub(t.since) > t.backoff.Max/8 {
		t.since, t.scouts, t.woken = now, map[string]int{}, map[string]bool{}
	}
}

// waitAfter returns how long row waits after failing with err.
func (t *topicTrouble) waitAfter(row *store.Row, err error) time.Duration {
	rest := wait.Backoff(t.backoff).After(row.Attempts + 1)
	if errors.Is(err, messaging.ErrTopic) && rest >= t.backoff.Max/2 {
		if t.scouts[row.Topic]++; t.scouts[row.Topic] > scoutsPerPeriod {
			return rest * restFactor
		}
	}
	return rest
}

// mendedBy reports whether the sending of row is news that its topic is usable again.
func (t *topicTrouble) mendedBy(row *store.Row) bool {
	if t.woken[row.Topic] || !strings.HasPrefix(row.LastError, messaging.ErrTopic.Error()) {
		return false
	}
	t.woken[row.Topic] = true
	return true
}
