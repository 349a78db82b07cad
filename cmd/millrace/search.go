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
		Long: `Find events and runs by key, id or correlation id, in every topic, newest first. A run is also found
by the key of the event that enqueued it. Then show the timeline, and the step at which it is stuck.
With several --config files, show only the timeline, through all the services.
The text must match whole. A key that is not text can be given as lists print it, such as 'caf\xe9'.

Events that were applied before migration 5 are found only by id.
Another producer's applied CloudEvent has the id SOURCE#ID, with the source URL-escaped.
Runs' arguments are not searched. Exit with 1 if a table or a service could not be searched.`,
		Example: "  millrace search -c service.yaml customer-7",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if t.several() {
				return t.withServices(func(ctx context.Context, services *admin.Services, args []string) error {
					_, err := t.showTimeline(ctx, services, args[0], limit)
					return err
				})(cmd, args)
			}
			return t.withOperator(func(ctx context.Context, op admin.Operator, args []string) error {
				return t.searchOne(ctx, op, args[0], limit)
			})(cmd, args)
		},
	}
	cmd.Flags().IntVar(&limit, "limit", admin.DefaultLimit, fmt.Sprintf("the most rows of each kind to print, up to %d", admin.MaxLimit))
	return takesSeveral(t.offerJSON(cmd))
}

// searched is the JSON of a search of one service.
type searched struct {
	admin.Found
	Timeline admin.Timeline `json:"timeline"`
}

func (t *tool) searchOne(ctx context.Context, op admin.Operator, text string, limit int) error {
	found, err := op.Search(ctx, text, limit)
	if err != nil {
		return err
	}
	timeline, err := admin.NewMonitor(op, nil).Alone().Timeline(ctx, text, limit)
	if err != nil {
		return err
	}
	err = report(t, searched{found, timeline}, func(p *page, _ searched) {
		printFound(p, found)
		p.row()
		t.printTimeline(p, timeline)
	})
	if failed := cmp.Or(found.Outbox.Error, found.Delayed.Error, found.Applied.Error, found.Parked.Error, found.Runs.Error); failed != "" {
		return errors.New("the answer is incomplete: " + failed)
	}
	return err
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
