// Consumer is the process that the benchmark's consuming workloads measure. It writes one row for
// each event until SIGTERM. It must also compile against the release, which is one of the peers.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"

	"github.com/millrace/millrace"
)

type service struct {
	cfg         millrace.Config
	name, topic string
	effect      effect
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "consumer:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var s service
	configFile := flag.String("config", "", "Millrace's configuration `file`, which the hand-written inboxes follow too")
	style := flag.String("style", "", "handle, handle-batch, router, by-hand, prepared, pgx, by-hand-pgx or ack-only")
	count := flag.Int("count", 0, "for ack-only: say how long this many events took")
	profileFile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.StringVar(&s.name, "name", "", "the consumer's name")
	flag.StringVar(&s.topic, "topic", "", "the topic")
	flag.DurationVar(&s.effect.delay, "delay", 0, "how long each event takes")
	flag.StringVar(&s.effect.gate, "gate", "", "hang until this `file` exists")
	flag.StringVar(&s.effect.gatedKey, "gated-key", "", "hang on this aggregate only")
	flag.Parse()
	if s.cfg, err = millrace.LoadConfig(*configFile); err != nil {
		return err
	}
	if *profileFile != "" {
		profile, err := os.Create(*profileFile)
		if err != nil {
			return err
		}
		defer profile.Close()
		if err := pprof.StartCPUProfile(profile); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	switch *style {
	case "handle":
		return s.runMillrace(ctx, s.handle)
	case "handle-batch":
		return s.runMillrace(ctx, s.handleBatch)
	case "router":
		return s.runMillrace(ctx, s.route)
	case "by-hand":
		return s.runByHand(ctx)
	case "prepared":
		return s.runByHand(ctx, insertHandled, insertEffect)
	case "pgx":
		return s.onPgx(ctx, s.handleOnPgx)
	case "by-hand-pgx":
		return s.onPgx(ctx, s.byHandOnPgx)
	case "ack-only":
		return s.runAckOnly(ctx, *count)
	}
	return fmt.Errorf("no -style is named %q", *style)
}
