package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/messaging/kafka"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

func (t *tool) resetCommand() *cobra.Command {
	var (
		request admin.ResetRequest
		yes     bool
	)
	cmd := t.onConsumer(&cobra.Command{
		Use: "reset", Short: "Move a paused consumer to another place in its topic",
		Long: `Move a paused consumer to the oldest or newest record, or to a time. It stays paused. The inbox
drops the events that it still knows, so reading them again changes nothing, and a reset to
before inbox.retention is refused. Parked events stay. Records that it passes over never take
effect, and nor does a replay of older events.

If another program has moved the group's offset, the consumer waits for your choice. --to saved
handles the records since the position in the database. --to group leaves them to that program.

With --forget, every event from the oldest record or the time on takes effect again, which
rebuilds a read model. Whatever the handler publishes and enqueues then repeats too. Parked
events come again from Kafka, and the reset is refused if one of them may not. Skipped events
stay skipped. Add --from-start to rebuild from the producer's outbox: each aggregate then waits
for its first event, which "millrace outbox replay" sends again.

A time is RFC 3339 (2026-03-01T09:30:00+01:00), a date (2026-03-01, from midnight UTC) or a
duration ago (90m, 2d). If a reset is cut short, run it again.`,
		Example: "  millrace consumer reset ledger --topic loans --to 2h --dry-run -c service.yaml",
	}, func(ctx context.Context, op admin.Operator, sub inboxstore.Subscription) error {
		request.Subscription = sub
		if t.keyboard != nil && !yes && !request.DryRun {
			if err := t.confirmReset(ctx, op, request); err != nil {
				return err
			}
		}
		done, err := op.ResetConsumer(ctx, request)
		if err != nil {
			return err
		}
		return report(t, done, printReset)
	})
	cmd.Flags().Func("to", "oldest, newest, saved, group or a `time` (required)", func(text string) (err error) {
		request.To, err = parseTarget(text, time.Now())
		return err
	})
	_ = cmd.MarkFlagRequired("to") // it exists
	cmd.Flags().BoolVar(&request.Forget, "forget", false, "make the events take effect again")
	cmd.Flags().BoolVar(&request.FromStart, "from-start", false, "with --forget: have each aggregate wait for its first event")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "say what would happen, and change nothing")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask at a terminal")
	return cmd
}

// confirmReset asks only if records are passed over, or take effect again.
func (t *tool) confirmReset(ctx context.Context, op admin.Operator, request admin.ResetRequest) error {
	request.DryRun = true
	dry, err := op.ResetConsumer(ctx, request)
	if err != nil || dry.PassedOver == 0 && !request.Forget {
		return err
	}
	t.tell(admin.Preview{Effects: append([]string{resetCounts(dry)}, dry.Notes...)})
	return t.ask(ctx)
}

func resetCounts(r admin.ResetReport) string {
	return fmt.Sprintf("Records to read again: %d. Records passed over: %d. Applied events forgotten: %d.", r.Reread, r.PassedOver, r.Forgotten)
}

func parseTarget(text string, now time.Time) (kafka.Target, error) {
	if target, named := kafka.NamedTargets()[text]; named {
		return target, nil
	}
	at, err := parseTime(text, now)
	if err != nil {
		return 0, fmt.Errorf("give oldest or newest, saved or group, or %w", err)
	} else if at.After(now) {
		return 0, errors.New("that is in the future: give oldest, newest or a time in the past")
	}
	return kafka.At(at), nil
}

func printReset(p *page, r admin.ResetReport) {
	p.row("PARTITION", "FROM", "TO", "OLDEST", "END")
	for _, m := range r.Partitions {
		p.row(number(int(m.Partition)), number(m.From), number(m.To), number(m.Oldest), number(m.End))
	}
	p.row(resetCounts(r))
	for _, note := range r.Notes {
		p.row(note)
	}
	if r.DryRun {
		p.row("This was a dry run, and nothing was changed.")
	} else {
		p.row("The consumer was reset. It goes on after `millrace consumer resume`.")
	}
}
