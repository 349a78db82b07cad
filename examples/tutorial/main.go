// Tutorial opens a loan for each argument, and then books and pays loans until it is interrupted.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/millrace/millrace"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ids []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cfg, err := millrace.LoadConfig("lending.yaml")
	if err != nil {
		return err
	}
	client, err := millrace.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Migrate(ctx); err != nil {
		return err
	}
	if _, err := client.DB().ExecContext(ctx, schema); err != nil {
		return err
	}
	if err := addLedger(client, printPayment); err != nil {
		return err
	}
	for _, id := range ids {
		if err := openLoan(ctx, client, loan{ID: id, Cents: 500}); err != nil {
			return err
		}
		fmt.Println("opened", id)
	}
	return client.Run(ctx)
}

func printPayment(key string, l loan) error {
	_, err := fmt.Println("paid", l.ID, "under the key", key)
	return err
}
