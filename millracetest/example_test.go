package millracetest_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"testing"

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
