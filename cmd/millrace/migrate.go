package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

type migrated struct {
	UpToDate bool `json:"up_to_date"`
}

func (t *tool) migrateCommand() *cobra.Command {
	return t.offerJSON(&cobra.Command{
		Use:     "migrate",
		Short:   "Create or upgrade Millrace's tables",
		Long:    "Create or upgrade Millrace's tables. It is safe to repeat, and to run from several replicas at once.",
		Example: "  millrace migrate --config service.yaml",
		Args:    cobra.NoArgs,
		RunE: t.withConfig(func(ctx context.Context, cfg config.Config, _ []string) error {
			db, err := store.Open(ctx, cfg.Database, t.logger())
			if err != nil {
				return err
			}
			defer db.Close()
			if err := db.Migrate(ctx); err != nil {
				return err
			}
			return report(t, migrated{UpToDate: true}, func(p *page, _ migrated) { p.row("The schema is up to date.") })
		}),
	})
}
