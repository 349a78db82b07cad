package millrace_test

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/millrace/millrace"
)

// Two orders get a deadline, and the one that is paid calls its own off.
func ExampleTx_PublishAt() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		for _, order := range []string{"order-1", "order-2"} {
			deadline := millrace.Event{ID: "expiry-of-" + order, Topic: "loans", Key: order, Type: "Expired"}
			if _, err := tx.PublishAt(ctx, time.Now().Add(50*time.Millisecond), deadline); err != nil {
				return err
			}
		}
		cancelled, err := tx.CancelPublish(ctx, "loans", "expiry-of-order-1")
		fmt.Println("called off:", cancelled)
		return err
	}))
	done := make(chan struct{})
	exitOn(service.Handle("orders", "loans", func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		fmt.Println(e.Key, e.Type)
		close(done)
		return nil
	}))
	service.runUntil(ctx, done)
	// Output:
	// called off: true
	// order-2 Expired
}

// An event in a codec of your own gets an id, a header and a delay.
func ExampleTyped() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	reminder := millrace.Typed[int]{Topic: "loans", Type: "Reminder", Codec: millrace.Codec[int]{
		ContentType: "text/plain",
		Encode:      func(cents int) ([]byte, error) { return []byte(strconv.Itoa(cents)), nil },
		Decode:      func(payload []byte) (int, error) { return strconv.Atoi(string(payload)) },
	}}
	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		e, err := reminder.Event("loan-1", 500)
		if err != nil {
			return err
		}
		e.ID, e.Headers["tenant"] = "reminder-1", "acme"
		_, err = tx.PublishAt(ctx, time.Now().Add(50*time.Millisecond), e)
		return err
	}))
	done := make(chan struct{})
	exitOn(service.Handle("mail", "loans", reminder.Handler(func(_ context.Context, _ *millrace.Tx, e millrace.Event, cents int) error {
		fmt.Println(e.ID, cents, e.Headers)
		close(done)
		return nil
	})))
	service.runUntil(ctx, done)
	// Output: reminder-1 500 map[content-type:text/plain tenant:acme]
}
