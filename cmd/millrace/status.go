package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

func (t *tool) statusCommand() *cobra.Command {
	return t.offerJSON(&cobra.Command{
		Use:   "status",
		Short: "Show the backlog, and exit with 3 if something is stuck",
		Long: `Show the backlog. Exit with 3 if an event has been pending for longer than
forwarder.alarm_age, or is parked. It reads only the database, so it also works when no
forwarder runs.`,
		Example: "  millrace status --config service.yaml --json",
		Args:    cobra.NoArgs,
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
			status, err := op.Status(ctx)
			if err == nil {
				err = report(t, status, printStatus)
			}
			if err == nil && status.Alarm() {
				return errAlarm
			}
			return err
		}),
	})
}

func printStatus(w io.Writer, s admin.Status) error {
	oldest := time.Duration(s.Outbox.OldestAgeSeconds * float64(time.Second)).Round(time.Second)
	_, err := fmt.Fprintf(w, "Service  %s\nOutbox   %d pending, oldest %s, %d blocked aggregates, %.0f sent/s\nInbox    %d parked in %d aggregates\n",
		s.Service, s.Outbox.Pending, oldest, s.Outbox.Blocked, s.Outbox.SentPerSecond, s.Inbox.Parked, s.Inbox.Blocked)
	if s.Outbox.Alarm {
		fmt.Fprintln(w, "ALARM    an event has been pending for longer than forwarder.alarm_age")
	}
	if s.Inbox.Alarm {
		fmt.Fprintln(w, "ALARM    an event is parked")
	}
	return err
}
