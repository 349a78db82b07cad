package millracetest_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/millracetest"
)

// A handler gets an event as if another service had published it.
func ExampleService_Deliver() {
	t := &exampleTest{} // in a test, its *testing.T
	defer t.end()

	service := millracetest.New(t)
	_ = service.Handle("orders", "payments", func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		fmt.Println(e.Key, e.Type, e.Position)
		return nil
	})
	service.Deliver(millrace.Event{Topic: "payments", Key: "order-1", Type: "Paid"})
	service.Settle()
	// Output: order-1 Paid 1
}

// A test expects an event to be parked, so it lowers the attempts and silences the log.
func ExampleService_TrySettle() {
	t := &exampleTest{} // in a test, its *testing.T
	defer t.end()

	service := millracetest.New(t,
		millracetest.Configure(func(cfg *millrace.Config) { cfg.Inbox.Attempts = 2 }),
		millracetest.With(millrace.WithLogger(slog.New(slog.DiscardHandler))))
	_ = service.Handle("orders", "payments", func(context.Context, *millrace.Tx, millrace.Event) error {
		return errors.New("there is no such order")
	})
	service.Deliver(millrace.Event{ID: "payment-1", Topic: "payments", Key: "order-1", Type: "Paid"})
	fmt.Println(service.TrySettle(t.Context()))
	// Output: event "payment-1" of topic "payments" for consumer "orders": parked: there is no such order
}

// A handler's SQL may use what only PostgreSQL has.
func ExamplePostgres() {
	t := &exampleTest{} // in a test, its *testing.T
	defer t.end()
	url := dbtest.Postgres(t) // in a test, the URL of your server

	service := millracetest.New(t, millracetest.Postgres(url))
	var name string
	_ = service.Handle("letters", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		return tx.QueryRowContext(ctx, `SELECT initcap($1::jsonb ->> 'product')`, string(e.Payload)).Scan(&name)
	})
	service.Deliver(millrace.Event{Topic: "loans", Type: "LoanOpened", Payload: []byte(`{"product": "fixed rate"}`)})
	service.Settle()
	fmt.Println(name)
	// Output: Fixed Rate
}

// A service that opens its own pool does so on the test's schema.
func ExampleSchema() {
	t := &exampleTest{} // in a test, its *testing.T
	defer t.end()
	url := millracetest.Schema(t, dbtest.Postgres(t)) // in a test, on the URL of your server

	db, err := sql.Open("postgres", url)
	if err != nil {
		t.Fatalf("open: %v", err)
	}
	t.Cleanup(func() { _ = db.Close() })
	service := millracetest.New(t, millracetest.Postgres(url), millracetest.With(millrace.WithDB(db)))
	_ = service.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"})
	})
	fmt.Println("events:", len(service.Published("loans")))
	// Output: events: 1
}
