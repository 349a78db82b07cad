package inbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// rememberedAttempts bounds the memory of events that were handed back and never came again.
	rememberedAttempts = 10_000
	// outagePause is how long no batch starts after one that could not use the database.
	outagePause = 100 * time.Millisecond
)

// attempts counts the tries in which an event failed alone.
type attempts struct {
	tries    int // all of them
	failures int // those that were the event's fault
	excused  int // those that called the handler, and were not
	last     error
	stall    *telemetry.Watch // of the tries that spend no attempt
}

// add counts r, and reports whether it was the event's fault.
func (t *attempts) add(r result) bool {
	t.tries++
	if !r.handled {
		return false
	}
	if r.cancelled || r.isOutage() {
		if t.excused++; t.excused <= messaging.FreeTries {
			return false
		}
		r.err = fmt.Errorf("the handler was cut short %d times: %s", t.excused, r.err.Error())
	}
	t.failures++
	t.last = r.err
	return true
}

// passed ends the alarm, if any, of an event that is finished.
func (t *attempts) passed() {
	if t != nil {
		t.stall.Passed()
	}
}

func (t *attempts) exhausted(limit int) bool {
	return t != nil && (t.failures >= limit || errors.Is(t.last, messaging.ErrPermanent))
}

func (t *attempts) failure(rests bool) inboxstore.ParkedFailure {
	return inboxstore.ParkedFailure{Error: telemetry.ErrorText(t.last), Rests: rests, ForOperator: errors.Is(t.last, errDeadly)}
}

// judge decides what follows a failed try. Only an event that fails alone spends an attempt.
func (in *Inbox) judge(batch []*entry, r result) (v verdict) {
	if errors.Is(r.err, errSuspects) {
		return v
	} else if len(batch) > 1 {
		if in.Store.IsConflict(r.err) || r.handled && errors.Is(r.err, context.DeadlineExceeded) {
			v.oversized = r.took
			in.Telemetry.Quiet.Warn("a batch was too large, so the next ones are smaller",
				"consumer", in.Consumer, "topic", in.Topic, "events", len(batch), "error", telemetry.ErrorText(r.err))
		}
		return v
	}
	e, text := batch[0], "the inbox cannot use the database; trying again"
	t := in.attemptsOf(e)
	v.blamed = t.add(r)
	v.rest = wait.Backoff(in.Config.Backoff).After(t.tries)
	switch {
	case v.blamed:
		text = "a handler failed"
		t.stall.Passed()
		in.Telemetry.Metrics.HandlerErrors.WithLabelValues(in.Consumer, in.Topic).Inc()
	case r.cancelled:
		t.stall.Passed()
		return v
	case r.refused:
		text = "middleware refused an event; trying again"
		t.stall.Failed(r.err)
	default:
		v.pause = min(v.rest, outagePause)
		t.stall.Failed(r.err)
	}
	in.Report(messaging.Handling, r.err)
	in.Telemetry.Quiet.Warn(text, "consumer", in.Consumer, "topic", in.Topic, "id", e.Label(), "error", telemetry.ErrorText(r.err))
	return v
}

func (in *Inbox) watch() *telemetry.Watch {
	return in.Telemetry.Stalls.Watch(messaging.LoopName("inbox", in.Subscription))
}

func (in *Inbox) attemptsOf(e *entry) *attempts {
	if e.attempts == nil {
		e.attempts = in.unfinished.take(e.identity)
	}
	if e.attempts == nil {
		e.attempts = &attempts{stall: in.watch()}
	}
	return e.attempts
}

// keepAttempts is for entries that this process may not see again.
func (in *Inbox) keepAttempts(entries ...*entry) {
	for _, e := range entries {
		if e.attempts != nil {
			e.attempts.stall.Passed()
			in.unfinished.keep(e)
		}
	}
}

// keptAttempts keeps the counts of unfinished events between their deliveries. Otherwise an event whose
// every delivery ends early would start from nothing each time, and never park.
type keptAttempts struct {
	mu   sync.Mutex
	kept map[string]*attempts
}

func (m *keptAttempts) take(identity string) *attempts {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.kept[identity]
	delete(m.kept, identity)
	return t
}

func (m *keptAttempts) keep(e *entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.kept == nil || len(m.kept) == rememberedAttempts {
		m.kept = map[string]*attempts{}
	}
	m.kept[e.identity] = e.attempts
}
