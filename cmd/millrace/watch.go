package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	sampleTimeout = 30 * time.Second
	// trendWindow is the time over which the fall of the backlog is averaged.
	trendWindow = 5 * time.Second
	// watchColumns are of fixed width, since lines are printed one by one.
	watchColumns = "%-20s  %9s  %8s  %9s  %9s  %7s  %6s  %s"
)

// sample is one line of --watch. It has a status or an error. Its JSON names are public.
type sample struct {
	Time time.Time `json:"time"`
	*admin.Status
	DrainSeconds *float64 `json:"drain_seconds"` // null unless the backlog is empty or falling
	Error        string   `json:"error,omitempty"`
}

func (t *tool) watch(ctx context.Context, op admin.Operator, interval time.Duration) error {
	if !t.asJSON {
		fmt.Fprintf(t.stdout, watchColumns+"\n", "TIME", "PENDING", "SENT/S", "DRAINS IN", "OLDEST", "BLOCKED", "PARKED", "ALARM")
	}
	backlog := trend{sentRowsVanish: op.Config.Forwarder.Retention == 0}
	for rest := time.Duration(0); wait.Sleep(ctx, rest); rest = interval {
		next := takeSample(ctx, op, &backlog)
		select {
		case <-ctx.Done():
			return nil // Ctrl-C cut the sample short, which is no outage
		default:
		}
		if err := report(t, next, printSample); err != nil {
			return err
		}
	}
	return nil
}

func takeSample(ctx context.Context, op admin.Operator, backlog *trend) sample {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	status, err := op.Status(ctx)
	if err != nil {
		return sample{Time: time.Now().UTC(), Error: telemetry.ErrorText(err)}
	}
	return backlog.add(time.Now(), status)
}

// trend remembers the recent sizes of the backlog.
type trend struct {
	sentRowsVanish bool // so the database cannot count them
	points         []point
}

type point struct {
	at      time.Time
	pending int64
}

func (t *trend) add(now time.Time, status admin.Status) sample {
	for len(t.points) > 1 && now.Sub(t.points[0].at) > trendWindow {
		t.points = t.points[1:]
	}
	pending := status.Outbox.Pending
	t.points = append(t.points, point{now, pending})
	var fallPerSecond float64
	if first := t.points[0]; first.pending > pending {
		fallPerSecond = float64(first.pending-pending) / now.Sub(first.at).Seconds()
	}
	if t.sentRowsVanish {
		status.Outbox.SentPerSecond = max(status.Outbox.SentPerSecond, math.Round(fallPerSecond*10)/10)
	}
	next := sample{Time: now.UTC(), Status: &status}
	if pending == 0 {
		next.DrainSeconds = new(0.0)
	} else if fallPerSecond > 0 {
		next.DrainSeconds = new(math.Ceil(float64(pending) / fallPerSecond))
	}
	return next
}

func printSample(p *page, s sample) {
	if s.Status == nil {
		p.row(moment(s.Time), "cannot read the database: "+s.Error)
		return
	}
	drain, alarm := "-", "no"
	if s.DrainSeconds != nil {
		drain = span(*s.DrainSeconds)
	}
	if s.Alarm() {
		alarm = "YES"
	}
	p.row(fmt.Sprintf(watchColumns, moment(s.Time), number(s.Outbox.Pending), fmt.Sprintf("%.0f", s.Outbox.SentPerSecond), drain,
		span(s.Outbox.OldestAgeSeconds), number(s.Outbox.Blocked), number(s.Inbox.Parked), alarm))
}
