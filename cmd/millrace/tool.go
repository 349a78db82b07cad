package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

// tool is what the commands share.
type tool struct {
	stdout, stderr io.Writer
	keyboard       io.Reader // nil unless someone is there to answer
	configPaths    []string
	configPath     string // the only one
	asJSON         bool
	variables      config.Variables
}

type runFunc = func(*cobra.Command, []string) error

var errNoConfig = errors.New("--config is required: it names the service's YAML file. Or leave it out, and set MILLRACE_SERVICE and MILLRACE_DATABASE_URL")

func (t *tool) loadConfig() (cfg config.Config, err error) {
	cfg, t.variables, err = config.LoadWithEnv(t.configPath)
	t.variables.Warn(t.logger())
	return cfg, err
}

// withConfig runs fn once the settings have loaded. From there on an error is a failure.
func (t *tool) withConfig(fn func(context.Context, config.Config, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		// An unset shell variable must not turn a command on the database that the environment names.
		if cmd.Flags().Changed("config") && t.configPath == "" {
			return errNoConfig
		}
		if err := refuseEmptyFilters(cmd); err != nil {
			return err
		}
		cfg, err := t.loadConfig()
		if errors.Is(err, config.ErrNoSettings) {
			return errNoConfig
		} else if err == nil {
			err = fn(cmd.Context(), cfg, args)
		}
		if err != nil {
			return failure{t.variables.Blame(err)}
		}
		return nil
	}
}

// withOperator runs fn on a database that has this build's schema.
func (t *tool) withOperator(fn func(context.Context, admin.Operator, []string) error) runFunc {
	return t.withConfig(func(ctx context.Context, cfg config.Config, args []string) error {
		db, err := store.OpenExisting(ctx, cfg.Database, t.logger())
		if err != nil {
			return err
		}
		defer db.Close()
		if err := db.CheckSchema(ctx); err != nil {
			return err
		}
		return fn(ctx, admin.Operator{Store: db, Config: cfg}, args)
	})
}

func (t *tool) logger() *slog.Logger {
	if t.asJSON {
		return slog.New(slog.NewJSONHandler(inertJSON{t.stderr}, nil))
	}
	return slog.New(slog.NewTextHandler(t.stderr, nil))
}

func (t *tool) offerJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&t.asJSON, "json", false, "print JSON")
	return cmd
}

// refuseEmptyFilters keeps an unset shell variable from widening a command to everything.
func refuseEmptyFilters(cmd *cobra.Command) error {
	for _, name := range []string{"topic", "key", "consumer", "kind", "key-base64", "error", "group", "digest", "plan"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.Type() == "string" && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty: leave it out to match all", name)
		}
	}
	return nil
}
