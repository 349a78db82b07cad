package millrace_test

import (
	"context"
	"fmt"

	"github.com/millrace/millrace"
)

// A command saves a loan and publishes an event. Its handler enqueues a run, which calls out.
func Example() {
	ctx, done := context.Background(), make(chan struct{})
	client := openExampleService(ctx) // LoadConfig, Open and Migrate
	defer client.remove()

	welcome := millrace.FireAndForget(client.Client, "welcome", func(_ context.Context, loan string) error {
		fmt.Println("mailing the borrower of", loan)
		close(done)
		return nil
	})
	exitOn(client.Handle("letters", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		fmt.Println("handling", e.Type)
		_, err := welcome.Enqueue(ctx, tx, e.Key)
		return err
	}))

	exitOn(client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		if _, err := tx.ExecContext(ctx, `INSERT INTO loans (id) VALUES ($1)`, "loan-1"); err != nil {
			return err
		}
		return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"})
	}))
	client.runUntil(ctx, done) // Run
	// Output:
	// handling LoanOpened
	// mailing the borrower of loan-1
}
