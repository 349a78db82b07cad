package millrace_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace"
)

// A command's writes are all or nothing.
func ExampleClient_Command() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	openLoans := func(ids ...string) error {
		return service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			for _, id := range ids {
				if _, err := tx.ExecContext(ctx, `INSERT INTO loans VALUES ($1)`, id); err != nil {
					return err
				}
			}
			return nil
		})
	}
	fmt.Println("committed:", openLoans("loan-1", "loan-2") == nil)
	fmt.Println("committed:", openLoans("loan-3", "loan-1") == nil) // loan-1 exists, so loan-3 is undone
	fmt.Println("loans:", service.countLoans(ctx))
	// Output:
	// committed: true
	// committed: false
	// loans: 2
}

// An outbox event reaches other services through Kafka, if its transaction commits.
func ExampleTx_Publish() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanApproved", Payload: []byte(`{"amount":250000}`)})
	}))

	// The consumer is usually another service, with a database of its own.
	done := make(chan struct{})
	exitOn(service.Handle("servicing", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		defer close(done)
		fmt.Println(e.Type, e.Key, e.Position, string(e.Payload))
		_, err := tx.ExecContext(ctx, `INSERT INTO loans VALUES ($1)`, e.Key)
		return err
	}))
	service.runUntil(ctx, done)
	// Output: LoanApproved loan-1 1 {"amount":250000}
}

// A domain event fires in this process, after the commit and never after a rollback.
func ExampleOn() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	type RateChanged struct{ Product string }
	millrace.On(service.Client, func(_ context.Context, e RateChanged) error {
		fmt.Println("dropping the cached rate of", e.Product)
		return nil
	})

	exitOn(service.Command(ctx, func(_ context.Context, tx *millrace.Tx) error {
		return millrace.Raise(tx, RateChanged{Product: "fixed-30"})
	}))
	fmt.Println(service.Command(ctx, func(_ context.Context, tx *millrace.Tx) error {
		if err := millrace.Raise(tx, RateChanged{Product: "fixed-15"}); err != nil {
			return err
		}
		return errors.New("the rate is above the cap")
	}))
	// Output:
	// dropping the cached rate of fixed-30
	// the rate is above the cap
}

// A fire-and-forget run calls out until it succeeds, under one idempotency key.
func ExampleFireAndForget() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	type Mail struct{ To string }
	var id string
	done := make(chan struct{})
	sendMail := millrace.FireAndForget(service.Client, "send-mail", func(ctx context.Context, mail Mail) error {
		run, _ := millrace.RunFrom(ctx)
		fmt.Printf("attempt %d to %s, same key: %t\n", run.Attempt, mail.To, run.ID == id)
		if run.Attempt == 1 {
			return errors.New("the mail server is busy")
		}
		close(done)
		return nil
	}, millrace.JobAttempts(5), millrace.JobBackoff(millrace.Backoff{Min: 10 * time.Millisecond, Max: time.Minute}),
		millrace.JobTimeout(30*time.Second), millrace.JobConcurrency(4), millrace.JobCrashes(3))

	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) (err error) {
		id, err = sendMail.Enqueue(ctx, tx, Mail{To: "borrower@example.com"}, millrace.UniqueKey("welcome/loan-1"))
		return err
	}))
	service.runUntil(ctx, done)
	// Output:
	// attempt 1 to borrower@example.com, same key: true
	// attempt 2 to borrower@example.com, same key: true
}

// A durable run commits each step with its checkpoint, and resumes from there.
func ExampleDurable() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	fetch := func(ctx context.Context, page int) (string, error) {
		if run, _ := millrace.RunFrom(ctx); run.Attempt == 1 && page == 3 {
			return "", errors.New("the partner's API timed out")
		}
		return fmt.Sprint("loan-", page), nil
	}
	done := make(chan struct{})
	importLoans := millrace.Durable(service.Client, "import-loans", func(ctx context.Context, pages int, cp *millrace.Checkpointer[int]) error {
		fmt.Println("starting after page", cp.State())
		for page := cp.State() + 1; page <= pages; page++ {
			loan, err := fetch(ctx, page) // outside any transaction
			if err != nil {
				return err
			}
			err = service.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				if _, err := tx.ExecContext(ctx, `INSERT INTO loans VALUES ($1)`, loan); err != nil {
					return err
				}
				return cp.Save(ctx, page)
			})
			if err != nil {
				return err
			}
		}
		close(done)
		return nil
	})

	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		_, err := importLoans.Enqueue(ctx, tx, 4)
		return err
	}))
	service.runUntil(ctx, done)
	fmt.Println("loans:", service.countLoans(ctx))
	// Output:
	// starting after page 0
	// starting after page 2
	// loans: 4
}

// A schedule ticks once across all replicas, and hands big work to a run.
func ExampleClient_Schedule() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	ticked, done := context.WithCancel(ctx)
	report := millrace.FireAndForget(service.Client, "report", func(_ context.Context, name string) error {
		if ticked.Err() == nil { // this example ends with the first
			fmt.Println("writing the report on", name)
		}
		done()
		return nil
	})
	// For every night, the spec would be "TZ=Europe/Oslo 30 2 * * *".
	exitOn(service.Schedule("arrears", "@every 200ms", func(ctx context.Context) error {
		return service.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			_, err := report.Enqueue(ctx, tx, "arrears", millrace.UniqueKey("arrears"))
			return err
		})
	}, millrace.ScheduleRuns(millrace.JobAttempts(3))))
	service.runUntil(ctx, ticked.Done())
	// Output: writing the report on arrears
}
