package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

const shortestInterval = 10 * time.Millisecond

func (t *tool) statusCommand() *cobra.Command {
	var (
		watch, strict bool
		interval      time.Duration
	)
	cmd := &cobra.Command{
		Use:   "status [KEY-OR-ID]",
		Short: "Show the backlog, and exit with 3 if something is stuck",
		Long: `Show the backlog, runs and schedules. Exit with 3 if an event has been pending, or a delayed
one overdue, for longer than forwarder.alarm_age, or if one is parked, waits for missing ones or
is late. It reads only the database, so it also works when no forwarder runs.

Warnings, such as records that Kafka dropped unread or a consumer that is down or behind, change
the exit code only with --strict.

With several --config files, show each service. Given a key, an id or a correlation id, show its
timeline through them all. Exit with 3 if a step is stuck, or with --strict unless all are done.
A service that cannot be reached is shown as unknown. That, or finding nothing, makes the exit
code 1 unless it is 3.

With --watch, print a line for each sample until Ctrl-C, and then exit with 0. The time to
drain comes from how fast the backlog falls, so it allows for new events. If the database
goes away, the lines say so until it is back.`,
		Example: "  millrace status -c service.yaml --json\n  millrace status -c service.yaml --watch",
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(cmd *cobra.Command, args []string) error {
			switch {
			case cmd.Flags().Changed("interval") && !watch:
				return errors.New("--interval goes with --watch")
			case watch && (len(args) > 0 || t.several()):
				return errors.New("--watch follows one service's backlog: give one --config, and no key")
			case interval < shortestInterval:
				return fmt.Errorf("--interval must be at least %s", shortestInterval)
			}
			return nil
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0:
				return t.withServices(func(ctx context.Context, services *admin.Services, args []string) error {
					return t.showWhereStuck(ctx, services, args[0], strict)
				})(cmd, args)
			case t.several():
				return t.withServices(func(ctx context.Context, services *admin.Services, _ []string) error {
					return t.showStatuses(ctx, services, strict)
				})(cmd, args)
			}
			return t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
				if watch {
					return t.watch(ctx, op, interval)
				}
				return t.showStatus(ctx, op, strict)
			})(cmd, args)
		},
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep printing the backlog, rate and time to drain")
	cmd.Flags().DurationVar(&interval, "interval", time.Second, "the pause between samples of --watch")
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with 3 on a warning, or a consumer that is down or behind, too")
	cmd.MarkFlagsMutuallyExclusive("strict", "watch")
	return takesSeveral(t.offerJSON(cmd))
}

func (t *tool) showStatus(ctx context.Context, op admin.Operator, strict bool) error {
	status, err := op.Status(ctx)
	if err == nil {
		err = report(t, status, printStatus)
	}
	if err == nil && isAlarming(status, strict) {
		return errAlarm
	}
	return err
}

func isAlarming(s admin.Status, strict bool) bool {
	return s.Alarm() || strict && (len(s.Warnings) > 0 || slices.ContainsFunc(s.Consumers, admin.ConsumerStatus.Troubled))
}

func printStatus(p *page, s admin.Status) {
	rate := fmt.Sprintf("%.0f sent/s", s.Outbox.SentPerSecond)
	if s.Outbox.SentUncounted {
		rate = "rate unknown"
	}
	p.row("Service", s.Service)
	p.row("Outbox", fmt.Sprintf("%d pending, oldest %s, %s, %s",
		s.Outbox.Pending, span(s.Outbox.OldestAgeSeconds), counted(s.Outbox.Blocked, "blocked aggregate"), rate))
	if s.Delayed.Waiting > 0 {
		p.row("Delayed", fmt.Sprintf("%d waiting%s", s.Delayed.Waiting, overdue(s.Delayed.OverdueSeconds)))
	}
	p.row("Inbox", inboxLine(s.Inbox))
	p.row("Runs", fmt.Sprintf("%d running, %d failed, %d waiting%s", s.Runs.Running, s.Runs.Failed, s.Runs.Waiting, overdue(s.Runs.OverdueSeconds)))
	for _, schedule := range s.Schedules {
		line := fmt.Sprintf("%s (%s), next at %s%s", schedule.Name, schedule.Spec, moment(schedule.NextAt), overdue(schedule.OverdueSeconds))
		if schedule.Busy {
			line += ", last tick unfinished"
		}
		if schedule.Error != "" {
			line += ", failing: " + schedule.Error
		}
		p.row("Schedule", line)
	}
	for _, c := range s.Consumers {
		p.row("Consumer", c.Summary())
	}
	if s.Outbox.Alarm && !s.Outbox.BrokerUnreachable {
		p.row("ALARM", s.OutboxAlarmCause())
	}
	if s.Inbox.Blocked > 0 {
		p.row("ALARM", admin.BlockedCause)
	}
	for _, gap := range s.Inbox.Gaps {
		p.row("ALARM", gap.Cause())
	}
	if s.Inbox.Late > 0 {
		p.row("ALARM", admin.LateCause)
	}
	for _, n := range s.Notices {
		label := "WARNING" // ALARM is for what sets the exit code
		if n.Kind == admin.BrokerNotice && s.Outbox.Alarm && s.Outbox.BrokerUnreachable {
			label = "ALARM"
		}
		p.row(label, n.Problem()+": "+n.Remedy)
	}
}

func inboxLine(s admin.InboxStatus) string {
	line := fmt.Sprintf("%d parked in %s", s.Blocked+s.Queued, counted(s.Blocked, "aggregate"))
	if s.Waiting > 0 {
		line += fmt.Sprintf(", %d waiting for missing events", s.Waiting)
	}
	if s.Late > 0 {
		line += fmt.Sprintf(", %d late", s.Late)
	}
	return line
}

func overdue(seconds float64) string {
	if seconds < 1 {
		return ""
	}
	return ", overdue by " + span(seconds)
}
