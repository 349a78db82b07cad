package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

func (t *tool) configCommand() *cobra.Command {
	return t.offerJSON(&cobra.Command{
		Use:     "config",
		Short:   "Check the settings and print those in force",
		Long:    "Check the file and the MILLRACE_ variables, and print the settings in force, defaults included and secrets masked. It connects to nothing.",
		Example: "  millrace config --config service.yaml",
		Args:    cobra.NoArgs,
		RunE: t.withConfig(func(_ context.Context, cfg config.Config, _ []string) error {
			if err := store.CheckAddress(cfg.Database); err != nil {
				return err
			}
			render, out := cfg.YAML, t.stdout
			if t.asJSON {
				render, out = cfg.JSON, inertJSON{t.stdout}
			}
			text, err := render()
			if used := t.variables.Used; len(used) > 0 && !t.asJSON {
				text = append([]byte("# From the environment: "+strings.Join(used, ", ")+"\n"), text...)
			}
			if err == nil {
				_, err = out.Write(text)
			}
			return err
		}),
	})
}
