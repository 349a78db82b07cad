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
			render := cfg.YAML
			if t.asJSON {
				render = cfg.JSON
			}
			text, err := render()
			if err == nil {
				_, err = t.stdout.Write(text)
			}
			return err
		}),
	})
}
