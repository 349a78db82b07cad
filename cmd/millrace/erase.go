package main

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	erasestore "github.com/millrace/millrace/internal/store/erase"
)

func (t *tool) eraseCommand() *cobra.Command {
	var erasure erasestore.Erasure
	var keyBase64 string
	cmd := &cobra.Command{
		Use:   "erase",
		Short: "Remove one key's data from Millrace's tables",
		Long: `Remove one key's data from Millrace's tables: its counters, its sent and skipped events, its hash in
the inbox, and the succeeded and cancelled runs whose unique key it is. It refuses while an event of
the key is delayed, pending or parked.

The key's positions start again at 1, and repeats are still known as repeats.
It cannot reach Kafka, backups, the arguments of other runs, or the stored answers to requests.
Nor can it reach logs, other keys' events, or the error texts of consumers and warnings. Events'
ids and correlation ids stay in the inbox and in runs, so keep personal data out of them. Deleted
bytes stay in the database's files until their space is reused.

The key's handlers and publishers wait while it scans the tables, and on SQLite every writer does.
A dry run does the same work, and rolls it back.`,
		Example: "  millrace erase --key customer-42 --dry-run -c service.yaml",
		Args: cobra.MatchAll(cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("topic") && erasure.Topic == "" {
				return errors.New("--topic is empty: leave it out to erase in every topic")
			}
			if cmd.Flags().Changed("key-base64") {
				key, err := base64.StdEncoding.DecodeString(keyBase64)
				if err != nil || len(key) == 0 {
					return errors.New("--key-base64 must be a key in base64, as show prints it")
				}
				erasure.Key, erasure.Exact = string(key), true
			}
			return nil
		}),
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
			done, err := op.Erase(ctx, erasure)
			if err != nil {
				return err
			}
			return report(t, done, printErasure)
		}),
	}
	cmd.Flags().StringVar(&erasure.Key, "key", "", "the aggregate key, as lists print it")
	cmd.Flags().StringVar(&keyBase64, "key-base64", "", "in place of --key, its exact bytes in base64, as show prints them")
	cmd.MarkFlagsOneRequired("key", "key-base64")
	cmd.MarkFlagsMutuallyExclusive("key", "key-base64")
	cmd.Flags().StringVar(&erasure.Topic, "topic", "", "only in this topic, which leaves runs alone")
	cmd.Flags().BoolVar(&erasure.DryRun, "dry-run", false, "say what would happen, and change nothing")
	return t.offerJSON(cmd)
}

func printErasure(p *page, r admin.EraseReport) {
	p.row("TABLE", "ERASED", "LEFT", "NOTE")
	for _, table := range r.Tables {
		if table.Searched {
			p.row(table.Table, number(table.Erased), number(table.Left), table.Note)
		} else {
			p.row(table.Table, "-", "-", "cannot be searched by key: "+table.Note)
		}
	}
	for _, note := range r.Notes {
		p.row(note)
	}
	if r.DryRun {
		p.row("This was a dry run, and nothing was changed.")
	}
}
