// Bench measures Millrace beside its peers, on servers that it starts on loopback.
// `./task bench -- -h` lists the workloads and says how they are timed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(args) > 1 && args[0] == roleArgument {
		return exitCode(playRole(ctx, args[1], args[2:]), exitFailed)
	}
	opts, err := parseOptions(args, os.Stderr)
	if err != nil {
		return exitCode(err, exitUsage)
	}
	if opts.chartFile != "" {
		return exitCode(drawChart(opts.chartFile, opts.resultFiles), exitFailed)
	}
	return exitCode(runWorkloads(ctx, opts, os.Stdout, os.Stderr), exitFailed)
}

func exitCode(err error, onError int) int {
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	fmt.Fprintln(os.Stderr, "bench:", err)
	return onError
}
