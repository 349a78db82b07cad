package admin

import (
	"context"
	"sync"
	"time"

	statusstore "github.com/millrace/millrace/internal/store/status"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// countRest is how many times longer than a count took its result is reused. Counting so
	// takes a fixed share of one connection, whatever the backlog and however many ask.
	countRest = 20
	// lookTimeout bounds a look at the database on behalf of a probe or a scraper.
	lookTimeout = 5 * time.Second
)

// Monitor watches a running client, and serves what it sees.
type Monitor struct {
	Operator
	telemetry *telemetry.Telemetry

	mu         sync.Mutex // held through a count, so that its callers share it
	counter    statusstore.Counter
	counts     statusstore.Counts
	freshUntil time.Time
}

// NewMonitor returns a monitor that does nothing until it is asked.
func NewMonitor(op Operator, t *telemetry.Telemetry) *Monitor {
	return &Monitor{Operator: op, telemetry: t}
}

// Status has fresh alarms, and counts that lag a little when the backlog is large.
func (m *Monitor) Status(ctx context.Context) (Status, error) {
	counts, err := m.recentCounts(ctx)
	if err != nil {
		return Status{}, err
	}
	return m.statusWith(ctx, counts)
}

func (m *Monitor) recentCounts(ctx context.Context) (statusstore.Counts, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if started := time.Now(); started.After(m.freshUntil) {
		counts, err := m.counter.ReadCounts(ctx, m.Store)
		if err != nil {
			return counts, err
		}
		m.counts, m.freshUntil = counts, time.Now().Add(min(countRest*time.Since(started), time.Minute))
	}
	return m.counts, nil
}

// LogAlarms logs each alarm when it is raised and when it clears, until ctx ends.
func (m *Monitor) LogAlarms(ctx context.Context) {
	var was Status
	every := min(max(m.Config.Forwarder.AlarmAge/4, 100*time.Millisecond), 2*time.Second)
	for took := time.Duration(0); wait.Sleep(ctx, max(every, min(countRest*took, 30*time.Second))); {
		started := time.Now()
		bounded, cancel := context.WithTimeout(ctx, time.Minute)
		now, err := m.statusWith(bounded, statusstore.Counts{})
		cancel()
		took = time.Since(started)
		if err != nil {
			continue // the loops that do the work report an outage
		}
		m.logChange(was.Outbox.Alarm, now.Outbox.Alarm, "outbox", now.OutboxAlarmCause())
		m.logChange(was.Inbox.Blocked > 0, now.Inbox.Blocked > 0, "inbox", BlockedCause)
		m.logChange(len(was.Inbox.Gaps) > 0, len(now.Inbox.Gaps) > 0, "gap", "an event waits for missing ones: see `millrace status`")
		m.logChange(was.Inbox.Late > 0, now.Inbox.Late > 0, "late", LateCause)
		was = now
	}
}

func (m *Monitor) logChange(was, is bool, alarm, cause string) {
	if is && !was {
		m.telemetry.Log.Error("alarm raised", "alarm", alarm, "cause", cause)
	} else if was && !is {
		m.telemetry.Log.Info("alarm cleared", "alarm", alarm)
	}
}
