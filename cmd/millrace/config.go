package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/config"
)

func (t *tool) configCommand() *cobra.Command {
	return t.offerJSON(&cobra.Command{
		Use:     "config",
		Short:   "Check the file and print the settings in force",
		Long:    "Check the file and print the settings in force, defaults included and secrets masked. It connects to nothing.",
		Example: "  millrace config --config service.yaml",
		Args:    cobra.NoArgs,
		RunE: t.withConfig(func(_ context.Context, cfg config.Config, _ []string) error {
			render, out := cfg.YAML, t.stdout
			if t.asJSON {
				render, out = cfg.JSON, inertJSON{t.stdout}
			}
			text, err := render()
			if err == nil {
				_, err = out.Write(text)
			}
			return err
		}),
	})
}
