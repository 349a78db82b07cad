package inbox

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// rememberedTallies bounds the memory of events that were handed back and never came again.
const rememberedTallies = 10_000

// tally counts one event's failed transactions.
type tally struct {
	tries    int // all of them
	failures int // those that were the event's fault
	excused  int // those that called the handler, and were not
	last     error
	stall    *telemetry.Watch // of the tries that spend no attempt
}

// add counts r, and reports whether it was the event's fault.
func (t *tally) add(r result) bool {
	t.tries++
	if !r.handled {
		return false
	}
	if r.cancelled || errors.Is(r.err, store.ErrUnavailable) && !errors.Is(r.err, context.DeadlineExceeded) {
		if t.excused++; t.excused <= messaging.FreeTries {
			return false
		}
		r.err = fmt.Errorf("the handler was cut short %d times: %s", t.excused, r.err.Error())
	}
	t.failures++
	t.last = r.err
	return true
}

func (t *tally) exhausted(attempts int) bool {
	return t.failures >= attempts || errors.Is(t.last, messaging.ErrPermanent)
}

// judge is tally.add with its log line, metric and alarm.
func (in *Inbox) judge(t *tally, r result, d store.Delivery) bool {
	text := "the inbox cannot use the database; trying again"
	blamed := t.add(r)
	switch {
	case blamed:
		text = "a handler failed"
		in.Telemetry.Metrics.HandlerErrors.WithLabelValues(in.Consumer, in.Topic).Inc()
	case r.cancelled:
		t.stall.Passed()
		return false
	default:
		t.stall.Failed(r.err)
	}
	in.Telemetry.Quiet.Warn(text, "consumer", in.Consumer, "topic", in.Topic, "id", d.Label(), "error", telemetry.ErrorText(r.err))
	return blamed
}

// tallies keeps the counts of unfinished events between their deliveries. Otherwise an event whose
// every delivery ends early would start from nothing each time, and never park.
type tallies struct {
	mu   sync.Mutex
	kept map[string]*tally
}

func (in *Inbox) watch() *telemetry.Watch {
	return in.Telemetry.Stalls.Watch("inbox " + in.Consumer + " of " + in.Topic)
}

// resume takes the tally that was kept under key, or starts one.
func (in *Inbox) resume(key string) *tally {
	in.tallies.mu.Lock()
	defer in.tallies.mu.Unlock()
	t, found := in.tallies.kept[key]
	if !found {
		return &tally{stall: in.watch()}
	}
	delete(in.tallies.kept, key)
	return t
}

func (m *tallies) keep(key string, t *tally) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.kept == nil || len(m.kept) == rememberedTallies {
		m.kept = map[string]*tally{}
	}
	m.kept[key] = t
}
