package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

type migrated struct {
	UpToDate bool `json:"up_to_date"`
}

func (t *tool) migrateCommand() *cobra.Command {
	var (
		printOnly bool
		dialect   string
		from      int
	)
	cmd := t.offerJSON(&cobra.Command{
		Use:   "migrate",
		Short: "Create or upgrade Millrace's tables",
		Long: `Create or upgrade Millrace's tables. It is safe to repeat, and to run from several replicas at once.

With --print it connects to nothing, and prints plain SQL for Flyway, EF Core or another tool
to run in one transaction. The SQL records its version, so a later migrate goes on from there.`,
		Example: `  millrace migrate --config service.yaml
  millrace migrate --print --dialect postgres > V7__millrace.sql`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if printOnly {
				return t.printMigrations(dialect, from)
			}
			if cmd.Flags().Changed("dialect") || cmd.Flags().Changed("from") {
				return errors.New("--dialect and --from need --print")
			}
			return t.withConfig(t.migrate)(cmd, args)
		},
	})
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the SQL instead of running it")
	cmd.Flags().StringVar(&dialect, "dialect", "", "with --print, in place of --config: postgres or sqlite")
	cmd.Flags().IntVar(&from, "from", 0, "with --print: the `version` that the schema has already")
	cmd.MarkFlagsMutuallyExclusive("print", "json")
	return cmd
}

func (t *tool) migrate(ctx context.Context, cfg config.Config, _ []string) error {
	db, err := store.Open(ctx, cfg.Database, t.logger())
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Migrate(ctx); err != nil {
		return err
	}
	return report(t, migrated{UpToDate: true}, func(p *page, _ migrated) { p.row("The schema is up to date.") })
}

func (t *tool) printMigrations(dialect string, from int) error {
	errEither := errors.New("--print needs either --dialect or --config")
	if dialect != "" && t.configPath != "" {
		return errEither
	}
	if dialect == "" {
		cfg, err := t.loadConfig()
		if errors.Is(err, config.ErrNoSettings) {
			return errEither
		} else if err != nil {
			return failure{err}
		}
		dialect = store.DialectOf(cfg.Database)
	}
	script, err := store.MigrationScript(dialect, from)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(t.stdout, script); err != nil {
		return failure{err}
	}
	return nil
}
