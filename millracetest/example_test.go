package millracetest_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracetest"
)

// Twice shows that a handler mails from inside its transaction, where a run should.
func Example() {
	t := &exampleTest{} // in a test, its *testing.T
	defer t.end()

	service := millracetest.New(t, millracetest.Twice())
	mails := 0
	_ = service.Handle("welcome", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		mails++
		return tx.Publish(ctx, millrace.Event{Topic: "letters", Key: e.Key, Type: "Welcomed"})
	})
	_ = service.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "Opened"})
	})
	service.Settle()

	service.RequirePublished("letters", millrace.Event{Key: "loan-1", Type: "Welcomed"})
	fmt.Println("events:", len(service.Published("letters")), "mails:", mails)
	// Output: events: 1 mails: 2
}

// A payment from another service calls off one order's deadline. The other order's fires.
func ExampleService_Advance() {
	t := &exampleTest{} // in a test, its *testing.T
	defer t.end()

	service := millracetest.New(t)
	_ = service.Handle("orders", "payments", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		_, err := tx.CancelPublish(ctx, "deadlines", e.Key)
		return err
	})
	for _, order := range []string{"order-1", "order-2"} {
		_ = service.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			_, err := tx.PublishAt(ctx, time.Now().Add(15*time.Minute), millrace.Event{ID: order, Topic: "deadlines", Key: order, Type: "Expired"})
			return err
		})
	}
	service.Deliver(millrace.Event{Topic: "payments", Key: "order-1", Type: "Paid"})
	service.Advance(15 * time.Minute)

	for _, e := range service.Published("deadlines") {
		fmt.Println(e.Key, e.Type)
	}
	// Output: order-2 Expired
}

// exampleTest stands in for the *testing.T that an example does not get.
type exampleTest struct {
	testing.TB
	cleanups []func()
}

func (*exampleTest) Helper()                           {}
func (*exampleTest) Context() context.Context          { return context.Background() }
func (*exampleTest) Output() io.Writer                 { return os.Stderr }
func (*exampleTest) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }
func (t *exampleTest) Cleanup(fn func())               { t.cleanups = append(t.cleanups, fn) }

func (t *exampleTest) TempDir() string {
	dir, err := os.MkdirTemp("", "millrace-example-")
	if err != nil {
		log.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (t *exampleTest) end() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}
