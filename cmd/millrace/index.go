package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

type indexState struct {
	Indexed bool `json:"indexed"`
}

func (t *tool) indexCommand() *cobra.Command {
	var drop bool
	cmd := &cobra.Command{
		Use:   "index",
		Short: "Build or drop the indexes that keep searches quick",
		Long: `Build the indexes that keep searches of sent events and finished runs quick, unless they are there.
It needs the role that owns the tables, and can be run again if it is cut short. On PostgreSQL the
service keeps working meanwhile. On SQLite every writer waits.`,
		Example: "  millrace index -c service.yaml",
		Args:    cobra.NoArgs,
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
			change, outcome := searchstore.BuildSearchIndexes, "The search indexes are in place."
			if drop {
				change, outcome = searchstore.DropSearchIndexes, "There are no search indexes now, so searches scan the tables."
			}
			if err := change(ctx, op.Store); err != nil {
				return err
			}
			return report(t, indexState{Indexed: !drop}, func(p *page, _ indexState) { p.row(outcome) })
		}),
	}
	cmd.Flags().BoolVar(&drop, "drop", false, "drop them, which spares the forwarder their upkeep")
	return t.offerJSON(cmd)
}
