// Package admin is what an operator sees and does: status, alarms, metrics and the console.
package admin

import (
	"context"
	"math"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

// Operator inspects and mends one service's work. It needs only the database.
type Operator struct {
	Store  *store.Store
	Config config.Config
}

// Status is the state of a service's work. Its JSON names are public.
type Status struct {
	Service string       `json:"service"`
	Outbox  OutboxStatus `json:"outbox"`
	Inbox   InboxStatus  `json:"inbox"`
}

// OutboxStatus is the state of sending.
type OutboxStatus struct {
	Pending          int64   `json:"pending"`
	Blocked          int64   `json:"blocked"`
	OldestAgeSeconds float64 `json:"oldest_age_seconds"`
	SentPerSecond    float64 `json:"sent_per_second"`
	Alarm            bool    `json:"alarm"`
}

// InboxStatus is the state of handling.
type InboxStatus struct {
	// Parked counts failed events and those queued behind them; Blocked only the failed.
	Parked  int64 `json:"parked"`
	Blocked int64 `json:"blocked"`
	Alarm   bool  `json:"alarm"`
}

// Alarm reports whether a person should look.
func (s Status) Alarm() bool { return s.Outbox.Alarm || s.Inbox.Alarm }

// Status looks now, and counts exactly.
func (o Operator) Status(ctx context.Context) (Status, error) {
	counts, err := o.Store.ReadCounts(ctx)
	if err != nil {
		return Status{}, err
	}
	return o.statusWith(ctx, counts)
}

func (o Operator) statusWith(ctx context.Context, counts store.Counts) (Status, error) {
	alarms, err := o.Store.ReadAlarms(ctx)
	return Status{
		Service: o.Config.Service,
		Outbox: OutboxStatus{
			Pending: counts.Pending, Blocked: alarms.Blocked, SentPerSecond: math.Round(counts.SentPerSecond*10) / 10,
			OldestAgeSeconds: float64(alarms.OldestPending.Milliseconds()) / 1000,
			Alarm:            alarms.OldestPending > o.Config.Forwarder.AlarmAge,
		},
		Inbox: InboxStatus{Parked: alarms.Parked + counts.Queued, Blocked: alarms.Parked, Alarm: alarms.Parked > 0},
	}, err
}
