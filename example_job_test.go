package millrace_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace"
)

// The hook undoes an order whose charge has failed for good.
func ExampleJob_OnFailure() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	errDeclined := errors.New("the card was declined")
	done := make(chan struct{})
	apologise := millrace.FireAndForget(service.Client, "apologise", func(_ context.Context, text string) error {
		fmt.Println(text)
		close(done)
		return nil
	})
	charge := millrace.FireAndForget(service.Client, "charge", func(context.Context, string) error {
		return millrace.Permanent(errDeclined)
	})
	charge.OnFailure(func(ctx context.Context, tx *millrace.Tx, order string, cause error) error {
		_, err := apologise.Enqueue(ctx, tx, fmt.Sprintf("%s is off, declined: %t", order, errors.Is(cause, errDeclined)))
		return err
	})

	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		_, err := charge.Enqueue(ctx, tx, "order-1")
		return err
	}))
	service.runUntil(ctx, done)
	// Output: order-1 is off, declined: true
}

// A run that has not started can be called off.
func ExampleJob_Cancel() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	remind := millrace.FireAndForget(service.Client, "remind", func(context.Context, string) error { return nil })
	var id string
	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) (err error) {
		id, err = remind.Enqueue(ctx, tx, "order-1", millrace.StartAfter(24*time.Hour))
		return err
	}))

	var cancelled bool
	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) (err error) {
		cancelled, err = remind.Cancel(ctx, tx, id)
		return err
	}))
	fmt.Println("called off:", cancelled)
	// Output: called off: true
}

// A rate limit costs a run no attempt.
func ExampleRetryAfter() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	limited := true
	done := make(chan struct{})
	charge := millrace.FireAndForget(service.Client, "charge", func(ctx context.Context, _ string) error {
		run, _ := millrace.RunFrom(ctx)
		fmt.Println("attempt", run.Attempt)
		if limited {
			limited = false
			return millrace.RetryAfter(500*time.Millisecond, errors.New("429 Too Many Requests"))
		}
		close(done)
		return nil
	})

	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		_, err := charge.Enqueue(ctx, tx, "order-1")
		return err
	}))
	service.runUntil(ctx, done)
	// Output:
	// attempt 1
	// attempt 1
}
