// Command service runs the mortgage system, Millrace's example.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/telemetry"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

const help = `Run the mortgage system, an example of Millrace. Seven services take a loan from its quote to
its payout, through a simulated registry and a simulated bank. Each has a database of its own.

By default it needs nothing else: it keeps a SQLite file for each service, and an embedded
Kafka-protocol broker, under --data. With --config it uses your PostgreSQL and Kafka.

With --only, processes share the services out. The embedded broker runs with the calculator,
the registry with identity, and the bank with payout.

SIGINT or SIGTERM finishes what is in flight; a second one ends the process at once.
Exit codes: 0 fine, 1 failed, 2 wrong usage or configuration.`

type flags struct {
	config, data, listen string
	only                 []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var f flags
	var failure error
	command := f.command()
	command.Run = func(*cobra.Command, []string) {
		failure = serve(ctx, f, stdout, slog.New(slog.NewTextHandler(stderr, nil)))
	}
	command.SetArgs(args)
	command.SetOut(stdout)
	if err := command.Execute(); err != nil {
		fmt.Fprintf(stderr, "service: %s\nSee `service --help`.\n", printable(err.Error()))
		return exitUsage
	}
	if failure == nil || ctx.Err() != nil && errors.Is(failure, context.Canceled) {
		return 0
	}
	fmt.Fprintln(stderr, "service:", printable(failure.Error()))
	if errors.As(failure, new(*config.Error)) {
		return exitUsage
	}
	return exitFailed
}

func (f *flags) command() *cobra.Command {
	command := &cobra.Command{
		Use:  "service",
		Long: help,
		Example: `  service
  service --data /tmp/mortgage --listen 127.0.0.1:0
  service --config config/service.yaml --only risk,approval`,
		Args:          cobra.NoArgs,
		PreRunE:       f.check,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	command.Flags().StringVarP(&f.config, "config", "c", "", "a YAML `file` that names each service's own; see config/service.yaml")
	command.Flags().StringVar(&f.data, "data", "data", "the `directory` of the SQLite files and the embedded broker")
	command.Flags().StringVar(&f.listen, "listen", "127.0.0.1:8080", "the HTTP `address`; port 0 takes a free one")
	command.Flags().StringSliceVar(&f.only, "only", nil, "run only these `services`, of "+strings.Join(serviceNames(), ","))
	return command
}

func (f *flags) check(command *cobra.Command, _ []string) error {
	given := command.Flags().Changed
	// An unset shell variable must not mean the embedded defaults, or every network interface.
	for _, name := range []string{"config", "data", "listen"} {
		if given(name) && command.Flag(name).Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	if given("only") && len(f.only) == 0 {
		return errors.New("--only is empty")
	}
	if given("config") && given("data") {
		return errors.New("--data is for the embedded defaults, and has no use with --config")
	}
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		return errors.New("--listen must be host:port, such as 127.0.0.1:8080")
	}
	return checkNames(f.only)
}

func printable(text string) string { return telemetry.Printable(text, 4000) }
