// Ledger takes one event from commit to effect, beside another driver that is named "sqlite".
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/millrace/millrace"
)

// otherSQLite only takes the name, as github.com/glebarez/sqlite does.
type otherSQLite struct{}

func (otherSQLite) Open(string) (driver.Conn, error) {
	return nil, errors.New("Millrace used another's driver")
}

func main() {
	sql.Register("sqlite", otherSQLite{})
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := run(ctx, os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, databaseURL string, brokers []string) error {
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "ledger", databaseURL, brokers
	client, err := millrace.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Migrate(ctx); err != nil {
		return err
	}
	err = client.Handle("ledger", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO entries VALUES ($1)", fmt.Sprint(e.Key, " ", e.Type))
		return err
	})
	if err != nil {
		return err
	}
	err = client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "Opened"})
	})
	if err != nil {
		return err
	}
	return client.Run(ctx)
}
