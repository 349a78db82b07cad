// Command role is one process of a chaos run: a writer, a forwarder, a consumer or a worker, built on
// Millrace's public API or as one of the controls. Standard output is its part of the history.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace"
)

const (
	topic        = "postings"
	consumerName = "ledger"
	eventType    = "posted"
)

type process struct {
	name   string // stays the same through restarts
	mode   string
	rate   float64
	cfg    millrace.Config
	client *millrace.Client
	traps  *traps

	postingSize   int // events
	setsDeadlines bool
	cancels       errgroup.Group
}

func main() {
	p := &process{traps: listenForTraps()}
	config := flag.String("config", "", "Millrace's configuration file")
	flag.StringVar(&p.name, "name", "", "this process's name in the history")
	flag.StringVar(&p.mode, "mode", "default", "how a consumer handles events: default, concurrency, batch, handle-batch or router")
	flag.Float64Var(&p.rate, "rate", 100, "events that a writer commits each second")
	flag.IntVar(&p.postingSize, "posting", 10, "events in each of the writers' transactions")
	flag.BoolVar(&p.setsDeadlines, "deadlines", false, "whether a writer sets and cancels deadlines")
	flag.Parse()
	if err := p.play(*config, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "role:", err)
		os.Exit(1)
	}
}

func (p *process) play(config, role string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	part, ok := map[string]func(context.Context) error{
		"writer": p.write, "forwarder": p.run, "consumer": p.consume, "worker": p.work,
		"save-then-publish-writer": p.saveThenPublish, "no-inbox-consumer": p.consumeWithoutInbox, "requeue-consumer": p.consumeAndRequeue,
		"stock-writer": p.writeStock, "stock-forwarder": p.forwardStock, "stock-consumer": p.consumeStock,
	}[role]
	if !ok {
		return fmt.Errorf("%q is not a role", role)
	}
	if p.cfg, err = millrace.LoadConfig(config); err != nil {
		return err
	}
	p.cfg.Forwarder.Enabled = role == "forwarder"
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if p.client, err = millrace.Open(ctx, p.cfg); err != nil {
		return err
	}
	defer p.client.Close()
	if err := p.client.Migrate(ctx); err != nil {
		return err
	}
	go reportUsage(ctx)
	fmt.Println("ready")
	return part(ctx)
}

func (p *process) run(ctx context.Context) error { return p.client.Run(ctx) }
