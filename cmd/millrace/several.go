package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
)

const severalConfigs = "several configs"

// takesSeveral lets cmd have more than one --config.
func takesSeveral(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{severalConfigs: "yes"}
	return cmd
}

func (t *tool) several() bool { return len(t.configPaths) > 1 }

// countConfigs keeps a command from acting on one service when it was given two.
func (t *tool) countConfigs(cmd *cobra.Command, _ []string) error {
	switch {
	case len(t.configPaths) == 1:
		t.configPath = t.configPaths[0]
	case t.several() && cmd.Annotations[severalConfigs] == "":
		return fmt.Errorf("`%s` works on one service, so give --config once: only console, status and search take several", cmd.CommandPath())
	case slices.Contains(t.configPaths, ""):
		return errNoConfig
	}
	return nil
}

// withServices runs fn on the services of all the files, whose databases are yet to be opened.
func (t *tool) withServices(fn func(context.Context, *admin.Services, []string) error) runFunc {
	view := func(ctx context.Context, configs []config.Config, args []string) error {
		services, err := admin.NewServices(configs, t.logger())
		if err != nil {
			return err
		}
		defer services.Close()
		return fn(ctx, services, args)
	}
	return func(cmd *cobra.Command, args []string) error {
		if !t.several() {
			return t.withConfig(func(ctx context.Context, cfg config.Config, args []string) error {
				return view(ctx, []config.Config{cfg}, args)
			})(cmd, args)
		}
		configs, err := t.loadSeveral()
		if err != nil {
			return err
		} else if err := view(cmd.Context(), configs, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// loadSeveral refuses a variable that would show one database under every service's name.
func (t *tool) loadSeveral() (configs []config.Config, _ error) {
	for i, path := range t.configPaths {
		cfg, variables, err := config.LoadWithEnv(path)
		if i == 0 {
			variables.Warn(t.logger())
		}
		for _, name := range variables.Used {
			if slices.Contains([]string{"MILLRACE_SERVICE", "MILLRACE_DATABASE_URL", "MILLRACE_DATABASE_PASSWORD_FILE"}, name) {
				return nil, fmt.Errorf("%s would apply to every file: unset it, and give each file a ${VARIABLE} of its own", name)
			}
		}
		if err != nil {
			return nil, err
		}
		configs = append(configs, cfg)
	}
	return configs, nil
}

// incomplete fails a command that has shown what the other services said.
func incomplete(unknown []string) error {
	if len(unknown) == 0 {
		return nil
	}
	return errors.New("the answer is incomplete: nothing is known of " + strings.Join(unknown, ", "))
}
