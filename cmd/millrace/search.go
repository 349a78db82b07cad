package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

func (t *tool) searchCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "search KEY-OR-ID",
		Short: "Find what was published, applied, parked and run under a key or an id",
		Long: `Find events by aggregate key or id, and runs by unique key or id, in every topic, newest first.
The text must match whole. A key that is not text can be given as lists print it, such as 'caf\xe9'.

Events that were applied before migration 5 are found only by id.
Another producer's applied CloudEvent has the id SOURCE#ID, with the source URL-escaped.
Runs' arguments are not searched. Exit with 1 if a table could not be searched.`,
		Example: "  millrace search -c service.yaml customer-7",
		Args:    cobra.ExactArgs(1),
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, args []string) error {
			found, err := op.Search(ctx, args[0], limit)
			if err != nil {
				return err
			}
			if err := report(t, found, printFound); err != nil {
				return err
			}
			if failed := cmp.Or(found.Outbox.Error, found.Delayed.Error, found.Applied.Error, found.Parked.Error, found.Runs.Error); failed != "" {
				return errors.New("the answer is incomplete: " + failed)
			}
			return nil
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", admin.DefaultLimit, fmt.Sprintf("the most rows of each kind to print, up to %d", admin.MaxLimit))
	return t.offerJSON(cmd)
}

func printFound(p *page, found admin.Found) {
	printPart(p, "Outbox", found.Outbox, printOutbox)
	p.row()
	printPart(p, "Delayed", found.Delayed, printDelayed)
	p.row()
	printPart(p, "Applied", found.Applied, printApplied)
	p.row()
	printPart(p, "Parked", found.Parked, printInbox)
	p.row()
	printPart(p, "Runs", found.Runs, printRuns)
}

func printPart[T any](p *page, title string, part admin.Part[T], table func(*page, []T)) {
	count := counted(int64(len(part.Rows)), "row")
	switch {
	case part.Error != "":
		p.row(title + ": could not be searched: " + part.Error)
	case len(part.Rows) == 0:
		p.row(title + ": nothing found")
	case part.More:
		p.row(fmt.Sprintf("%s: cut at the newest %s; raise --limit (up to %d) for more", title, count, admin.MaxLimit))
	default:
		p.row(title + ": " + count)
	}
	if len(part.Rows) > 0 {
		table(p, part.Rows)
	}
	if part.Note != "" {
		p.row(part.Note)
	}
}

func printApplied(p *page, events []admin.AppliedEvent) {
	p.row("ID", "CONSUMER", "TOPIC", "SEEN")
	for _, e := range events {
		p.row(e.ID, e.Consumer, e.Topic, moment(e.SeenAt))
	}
}
