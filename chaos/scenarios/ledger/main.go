// Ledger is the service that the scenarios start and kill. It appends entries to accounts and
// copies them through Kafka into mirrors, so that a loss, a repeat or a swap shows in a row.
//
//	ledger ROLE CONFIG [ARGUMENT...]
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/millrace/millrace"
)

const topic = "entries"

type ledger struct {
	*millrace.Client
	brokers []string
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "ledger:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: ledger ROLE CONFIG [ARGUMENT...]")
	}
	role, path, args := args[0], args[1], args[2:]
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	cfg, err := millrace.LoadConfig(path)
	if err != nil {
		return err
	}
	cfg.Forwarder.Enabled = role == "outbox"
	client, err := millrace.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer client.Close()

	l := ledger{Client: client, brokers: cfg.Kafka.Brokers}
	switch {
	case role == "consume":
		return l.consume(ctx, mirror)
	case role == "consume-beside-a-deadly-entry":
		return l.consume(ctx, mirrorUnlessDeadly)
	case role == "consume-in-batches" && len(args) == 1:
		return l.consumeInBatches(ctx, args[0] == "stalling")
	case role == "serve-slowly":
		return l.serveSlowly(ctx)
	case role == "stumble":
		return l.consume(ctx, failThenPanicThen(mirror))
	case role == "write" && len(args) > 0:
		return l.writeUntilStopped(ctx, args)
	case role == "outbox" && len(args) == 2:
		return l.throughOutbox(ctx, args[0], args[1])
	case role == "save-then-publish" && len(args) == 2:
		return l.saveThenPublish(ctx, args[0], args[1])
	case role == "work" && len(args) == 2:
		return l.work(ctx, args[0], args[1], false)
	case role == "work-stubbornly" && len(args) == 2:
		return l.work(ctx, args[0], args[1], true)
	case role == "work-beside-a-deadly-run":
		return l.workBesideADeadlyRun(ctx)
	case role == "tick" && len(args) == 1:
		return l.tick(ctx, args[0])
	}
	return fmt.Errorf("no role %q takes %d arguments", role, len(args))
}

func appendEntry(ctx context.Context, tx *millrace.Tx, table, account, entry string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO `+table+` AS t (name, entries) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET entries = t.entries || ' ' || excluded.entries`, account, entry)
	return err
}
