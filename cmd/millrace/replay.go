package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

type replayed struct {
	admin.Changed
	DryRun bool `json:"dry_run"`
}

func (t *tool) replayCommand() *cobra.Command {
	var (
		selected outboxstore.Replay
		dryRun   bool
	)
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Send retained, sent events again",
		Long: `Make sent events pending again, with their ids and in their order. A consumer whose inbox
still knows an id ignores the repeat. Give at least one filter. Only events within
forwarder.retention are there to replay, and skipped ones never are.

A time is RFC 3339 (2026-03-01T09:30:00+01:00), a date (2026-03-01, from midnight UTC) or a
duration ago (90m, 2d). It is compared with when the event was created.`,
		Example: "  millrace outbox replay -c service.yaml --topic loans --since 2h --dry-run",
		Args:    cobra.NoArgs,
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
			changed, err := op.Replay(ctx, selected, dryRun)
			if err != nil {
				return err
			}
			return report(t, replayed{changed, dryRun}, printReplayed)
		}),
	}
	cmd.Flags().StringVar(&selected.Topic, "topic", "", "only events of this topic")
	cmd.Flags().StringVar(&selected.Key, "key", "", "only events with this aggregate key")
	cmd.Flags().Func("since", "only events created at or after this `time`", timeInto(&selected.Since))
	cmd.Flags().Func("until", "only events created before this `time`", timeInto(&selected.Until))
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count the events and change nothing")
	return t.offerJSON(cmd)
}

func timeInto(into *time.Time) func(string) error {
	return func(text string) (err error) {
		*into, err = parseTime(text, time.Now())
		return err
	}
}

func parseTime(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		// The zero time would mean no bound at all.
		if at, err := time.Parse(layout, text); err == nil && !at.IsZero() {
			return at, nil
		}
	}
	if ago, err := config.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, errors.New("give a time (2026-03-01T09:30:00Z), a date (2026-03-01) or a duration ago (90m)")
}

func printReplayed(p *page, r replayed) {
	if r.DryRun {
		p.row("Would replay " + counted(r.Count, "event") + ". Nothing was changed.")
	} else {
		p.row("Made " + counted(r.Count, "event") + " pending again, for a running forwarder to send.")
	}
}
