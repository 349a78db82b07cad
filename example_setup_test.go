package millrace_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
)

// exampleService is a client on a new SQLite file, with a table of loans and an embedded Kafka
// broker. A real service gets its client from LoadConfig and Open.
type exampleService struct {
	*millrace.Client
	dir   string
	kafka *broker.Broker
}

func openExampleService(ctx context.Context, opts ...millrace.Option) exampleService {
	dir, err := os.MkdirTemp("", "millrace-example-")
	exitOn(err)
	kafka, err := broker.Start(broker.Options{})
	exitOn(err)
	exitOn(kafka.CreateTopic("loans", 1, nil))

	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "lending", "sqlite:"+filepath.Join(dir, "lending.db"), kafka.Addrs()
	client, err := millrace.Open(ctx, cfg, opts...)
	exitOn(err)
	exitOn(client.Migrate(ctx))
	_, err = client.DB().ExecContext(ctx, `CREATE TABLE loans (id text PRIMARY KEY)`)
	exitOn(err)
	return exampleService{Client: client, dir: dir, kafka: kafka}
}

// runUntil calls Run, and stops it once done is closed.
func (s exampleService) runUntil(ctx context.Context, done <-chan struct{}) {
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	go func() {
		select {
		case <-done:
			stop()
		case <-ctx.Done():
		}
	}()
	exitOn(s.Run(ctx))
}

func (s exampleService) countLoans(ctx context.Context) (n int) {
	exitOn(s.DB().QueryRowContext(ctx, `SELECT count(*) FROM loans`).Scan(&n))
	return n
}

func (s exampleService) publish(ctx context.Context, events ...millrace.Event) {
	exitOn(s.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, events...) }))
}

func (s exampleService) printOutbox(ctx context.Context) {
	var events string
	exitOn(s.DB().QueryRowContext(ctx, `SELECT group_concat(type || ' ' || aggregate_key) FROM millrace_outbox`).Scan(&events))
	fmt.Println(events)
}

func (s exampleService) remove() {
	exitOn(s.Close())
	s.kafka.Close()
	exitOn(os.RemoveAll(s.dir))
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
