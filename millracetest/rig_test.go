package millracetest_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracetest"
)

func TestMain(m *testing.M) { rig.Main(m) }

func event(topic, key string) millrace.Event {
	return millrace.Event{Topic: topic, Key: key, Type: "Changed"}
}

func publish(t *testing.T, s *millracetest.Service, events ...millrace.Event) {
	t.Helper()
	rig.Around(t, s.Client).Publish(events...)
}

func enqueue(t *testing.T, s *millracetest.Service, job *millrace.Job[string], opts ...millrace.EnqueueOption) {
	t.Helper()
	rig.Enqueue(rig.Around(t, s.Client), job, "loan-1", opts...)
}

// passOn is a handler that publishes its event again, to topic.
func passOn(topic string) func(context.Context, *millrace.Tx, millrace.Event) error {
	return func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		e.ID, e.Topic = "", topic
		return tx.Publish(ctx, e)
	}
}

// briefly is a time limit for a wait that must not succeed.
func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

// watched is a test whose fatal failures are caught.
type watched struct {
	*testing.T
	failure string
}

func (w *watched) Fatalf(format string, args ...any) {
	w.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func (w *watched) failureOf(fn func()) string {
	w.failure = ""
	done := make(chan struct{})
	go func() {
		defer close(done)
		fn()
	}()
	<-done
	return w.failure
}
