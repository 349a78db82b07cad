// Package admin is what an operator sees and does: status, alarms, metrics and the console.
package admin

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
	statusstore "github.com/millrace/millrace/internal/store/status"
	warningstore "github.com/millrace/millrace/internal/store/warnings"
)

// Operator inspects and mends one service's work. It needs only the database.
type Operator struct {
	Store  *store.Store
	Config config.Config
}

// Status is the state of a service's work. Its JSON names are public.
type Status struct {
	Service   string           `json:"service"`
	Outbox    OutboxStatus     `json:"outbox"`
	Delayed   DelayedStatus    `json:"delayed"`
	Inbox     InboxStatus      `json:"inbox"`
	Runs      RunsStatus       `json:"runs"`
	Schedules []ScheduleStatus `json:"schedules"`
	Consumers []ConsumerStatus `json:"consumers"`
	Warnings  []Warning        `json:"warnings"`
	// Notices is what to tell a person of the last three, and of Kafka.
	Notices []Notice `json:"notices"`
}

// RunsStatus is the state of background work.
type RunsStatus struct {
	Waiting  int64 `json:"waiting"`
	Running  int64 `json:"running"`
	Failed   int64 `json:"failed"`
	Deferred int64 `json:"deferred,omitempty"` // waiting or running, after RetryAfter
	// OverdueSeconds is how long ago the first waiting run was due.
	OverdueSeconds float64 `json:"overdue_seconds"`
	Late           bool    `json:"late"` // by more than forwarder.alarm_age
}

// ScheduleStatus is the state of one schedule. Its runs have the kind "schedule:" and its name.
type ScheduleStatus struct {
	Name           string    `json:"name"`
	Spec           string    `json:"spec"`
	NextAt         time.Time `json:"next_at"`
	LastTickAt     time.Time `json:"last_tick_at,omitzero"`
	Busy           bool      `json:"busy"`            // its last tick has not finished
	Error          string    `json:"error,omitempty"` // of its last tick, until one succeeds or the next begins
	OverdueSeconds float64   `json:"overdue_seconds"`
	Late           bool      `json:"late"` // by more than forwarder.alarm_age
}

func (o Operator) scheduleStatus(s runstore.Schedule) ScheduleStatus {
	return ScheduleStatus{
		Name: s.Name, Spec: s.Spec, NextAt: s.NextAt, LastTickAt: s.LastTickAt, Busy: s.Busy, Error: s.Error, OverdueSeconds: seconds(s.Now.Sub(s.NextAt)),
		Late: s.Now.Sub(s.NextAt) > o.Config.Forwarder.AlarmAge,
	}
}

func seconds(d time.Duration) float64 { return float64(max(d, 0).Milliseconds()) / 1000 }

// OutboxStatus is the state of sending.
type OutboxStatus struct {
	Pending          int64   `json:"pending"`
	Blocked          int64   `json:"blocked"`
	OldestAgeSeconds float64 `json:"oldest_age_seconds"`
	SentPerSecond    float64 `json:"sent_per_second"`
	// SentUncounted says that SentPerSecond is unknown, because no sent row is retained to be counted.
	SentUncounted     bool `json:"sent_uncounted,omitempty"`
	Alarm             bool `json:"alarm"`
	BrokerUnreachable bool `json:"broker_unreachable"` // as a running forwarder has found
}

// DelayedStatus is the state of the events that wait for their time. They are not pending.
type DelayedStatus struct {
	Waiting int64 `json:"waiting"`
	// OverdueSeconds is how long ago the first should have entered the outbox. It counts towards the outbox's oldest age.
	OverdueSeconds float64 `json:"overdue_seconds"`
	Late           bool    `json:"late"` // by more than forwarder.alarm_age
}

// InboxStatus is the state of handling.
type InboxStatus struct {
	// Parked is the sum of the next four: the events that failed, those queued behind them, those that
	// wait for missing ones, and those that came after later ones.
	Parked  int64 `json:"parked"`
	Blocked int64 `json:"blocked"`
	Queued  int64 `json:"queued"`
	Waiting int64 `json:"waiting"`
	Late    int64 `json:"late"`
	Gaps    []Gap `json:"gaps,omitempty"`
	Alarm   bool  `json:"alarm"`
}

// The causes of the inbox's alarms. A gap has its own.
const (
	BlockedCause = "an event is parked: see `millrace inbox list`"
	LateCause    = "an event came after later ones of its key: see `millrace inbox list --state late`; a retry applies it out of order, and a skip gives it up"
)

func inboxStatus(alarms statusstore.Alarms, counts statusstore.Counts, gaps []statusstore.Gap) InboxStatus {
	s := InboxStatus{Blocked: alarms.Parked, Queued: counts.Queued, Waiting: counts.BehindGaps, Late: alarms.Late}
	for _, g := range gaps {
		s.Waiting, s.Gaps = s.Waiting+g.Aggregates, append(s.Gaps, gapOf(g))
	}
	s.Parked, s.Alarm = s.Blocked+s.Queued+s.Waiting+s.Late, s.Blocked > 0 || s.Late > 0 || len(gaps) > 0
	return s
}

// Alarm reports whether a person should look.
func (s Status) Alarm() bool { return s.Outbox.Alarm || s.Inbox.Alarm }

// OutboxAlarmCause explains the outbox's alarm, and says where to look.
func (s Status) OutboxAlarmCause() string {
	if s.Delayed.Late {
		return "a delayed event is overdue by more than forwarder.alarm_age: see `millrace delayed list`, and `millrace outbox list` for pending ones"
	}
	return "an event has been pending for longer than forwarder.alarm_age: see `millrace outbox list`"
}

// Status looks now, and counts exactly.
func (o Operator) Status(ctx context.Context) (Status, error) {
	counts, err := new(statusstore.Counter).ReadCounts(ctx, o.Store)
	if err != nil {
		return Status{}, err
	}
	return o.statusWith(ctx, counts)
}

func (o Operator) statusWith(ctx context.Context, counts statusstore.Counts) (Status, error) {
	alarms, err := statusstore.ReadAlarms(ctx, o.Store)
	if err != nil {
		return Status{}, err
	}
	gaps, err := statusstore.ReadGaps(ctx, o.Store)
	if err != nil {
		return Status{}, err
	}
	warnings, err := o.Warnings(ctx)
	if err != nil {
		return Status{}, err
	}
	consumers, err := o.Consumers(ctx)
	if err != nil {
		return Status{}, err
	}
	schedules, err := runstore.Schedules(ctx, o.Store)
	oldest := max(alarms.OldestPending, alarms.DelayedOverdue)
	status := Status{
		Service: o.Config.Service,
		Outbox: OutboxStatus{
			Pending: counts.Pending, Blocked: alarms.Blocked, SentPerSecond: math.Round(counts.SentPerSecond*10) / 10,
			SentUncounted:     o.Config.Forwarder.Retention == 0,
			OldestAgeSeconds:  seconds(oldest),
			Alarm:             oldest > o.Config.Forwarder.AlarmAge,
			BrokerUnreachable: slices.ContainsFunc(warnings, func(w Warning) bool { return w.Kind == warningstore.BrokerUnreachable }),
		},
		Delayed: DelayedStatus{
			Waiting: counts.Delayed, OverdueSeconds: seconds(alarms.DelayedOverdue), Late: alarms.DelayedOverdue > o.Config.Forwarder.AlarmAge,
		},
		Inbox: inboxStatus(alarms, counts, gaps),
		Runs: RunsStatus{
			Waiting: counts.RunsWaiting, Running: counts.RunsRunning, Failed: counts.RunsFailed, Deferred: counts.RunsDeferred, OverdueSeconds: seconds(counts.RunsOverdue),
			Late: counts.RunsOverdue > o.Config.Forwarder.AlarmAge,
		},
		Schedules: mapped(schedules, o.scheduleStatus),
		Consumers: consumers,
		Warnings:  warnings,
	}
	status.Notices = status.notices()
	return status, err
}
