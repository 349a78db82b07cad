// Subscriptions runs one client with a batch handler for each of many topics, until SIGTERM. The handlers hang until
// the gate opens, and then write one row for each event. It must also compile against the release.
package main

import (
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/millrace/millrace"
)

const gatePoll = 20 * time.Millisecond

func main() {
	cfg := millrace.DefaultConfig()
	topics := flag.String("topics", "", "the topics to handle, with commas between")
	gate := flag.String("gate", "", "hang until this `file` exists")
	flag.StringVar(&cfg.Database.URL, "url", "", "database.url")
	flag.Parse()
	cfg.Service, cfg.Kafka.Brokers = "bench", flag.Args()
	if err := run(cfg, strings.Split(*topics, ","), *gate); err != nil {
		log.Fatal(err)
	}
}

func run(cfg millrace.Config, topics []string, gate string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	client, err := millrace.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, topic := range topics {
		err := client.HandleBatch("bench", topic, func(ctx context.Context, tx *millrace.Tx, batch []millrace.Event) error {
			awaitGate(ctx, gate)
			return apply(ctx, tx, batch)
		})
		if err != nil {
			return err
		}
	}
	if err := client.Migrate(ctx); err != nil {
		return err
	}
	fmt.Println("process", os.Getpid()) // The benchmark waits for this line.
	return client.Run(ctx)
}

func awaitGate(ctx context.Context, gate string) {
	for _, err := os.Stat(gate); err != nil && ctx.Err() == nil; _, err = os.Stat(gate) {
		time.Sleep(gatePoll)
	}
}

func apply(ctx context.Context, tx *millrace.Tx, batch []millrace.Event) error {
	for _, e := range batch {
		_, err := tx.ExecContext(ctx, `INSERT INTO effects (id, key, checksum) VALUES ($1, $2, $3)`, e.ID, e.Key, int64(crc32.ChecksumIEEE(e.Payload)))
		if err != nil {
			return err
		}
	}
	return nil
}
