// Command millrace is the operator's tool and the stand-alone forwarder.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/telemetry"
)

const (
	exitFailed = 1
	exitUsage  = 2
	exitAlarm  = 3
)

// errAlarm ends a command that has already said what is wrong.
var errAlarm = errors.New("alarm")

// failure is an error of a command that was well asked. Any other error is one of usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot(&tool{stdout: stdout, stderr: stderr, keyboard: keyboardFor(stderr)})
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	} else if errors.Is(err, errAlarm) {
		return exitAlarm
	}
	for line := range strings.Lines("millrace: " + strings.TrimPrefix(err.Error(), "millrace: ")) {
		fmt.Fprintln(stderr, telemetry.Printable(strings.TrimSpace(line), 4000))
	}
	switch {
	case errors.As(err, new(*config.Error)):
		return exitUsage
	case errors.As(err, new(failure)) && !errors.Is(err, admin.ErrBadRequest):
		return exitFailed
	}
	fmt.Fprintf(stderr, "See `%s --help`.\n", command.CommandPath())
	return exitUsage
}

func newRoot(t *tool) *cobra.Command {
	root := &cobra.Command{
		Use:   "millrace",
		Short: "Operate a service's outbox, inbox and runs",
		Long: `Operate a service's outbox, inbox and runs, from the service's own YAML file.
Variables such as MILLRACE_DATABASE_URL set any key, over that file or with none.

Exit codes: 0 fine, 1 failed, 2 wrong usage or configuration, 3 alarm.`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: t.countConfigs,
	}
	root.PersistentFlags().StringArrayVarP(&t.configPaths, "config", "c", nil,
		"the service's YAML `file` (required unless MILLRACE_ variables give the settings); console, status and search take several")
	root.AddCommand(t.migrateCommand(), t.forwardCommand(), t.statusCommand(), t.acknowledgeCommand(), t.doctorCommand(), t.configCommand(),
		t.outboxCommand(), t.delayedCommand(), t.inboxCommand(), t.consumerCommand(), t.runsCommand(), t.versionCommand())
	root.AddCommand(t.searchCommand(), t.indexCommand(), t.eraseCommand())
	root.AddCommand(t.brokerCommand(), t.consoleCommand())
	return root
}
