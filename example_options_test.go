package millrace_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/millrace/millrace"
)

func ExampleWithTracerProvider() {
	ctx, spans := context.Background(), tracetest.NewSpanRecorder()
	service := openExampleService(ctx,
		millrace.WithTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))),
		millrace.WithLogger(slog.New(slog.DiscardHandler)))
	defer service.remove()

	service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"})
	fmt.Println(spans.Ended()[0].Name())
	// Output: command
}

func ExampleIsolation() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	err := service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO loans (id) SELECT 'loan-' || (count(*) + 1) FROM loans`)
		return err
	}, millrace.Isolation(sql.LevelSerializable))
	if errors.Is(err, millrace.ErrCommitUnknown) {
		fmt.Println("only reading back tells whether it committed")
	}
	fmt.Println(err, service.countLoans(ctx))
	// Output: <nil> 1
}

func ExampleStartAfter() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx)
	defer service.remove()

	remind := millrace.FireAndForget(service.Client, "remind", func(_ context.Context, text string) error {
		fmt.Println(text)
		close(done)
		return nil
	})
	exitOn(service.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		_, later := remind.Enqueue(ctx, tx, "next year", millrace.StartAt(time.Now().AddDate(1, 0, 0)))
		_, soon := remind.Enqueue(ctx, tx, "in a moment", millrace.StartAfter(10*time.Millisecond))
		return errors.Join(later, soon)
	}))
	service.runUntil(ctx, done)
	// Output: in a moment
}

// A spec is checked when it is registered, not when it is first due.
func ExampleScheduleZone() {
	service := openExampleService(context.Background())
	defer service.remove()

	oslo, err := time.LoadLocation("Europe/Oslo")
	exitOn(err)
	closeBooks := func(context.Context) error { return nil }
	fmt.Println(service.Schedule("nightly", "30 2 * * *", closeBooks, millrace.ScheduleZone(oslo), millrace.ScheduleSkipMissed()))
	fmt.Println(service.Schedule("never", "0 0 30 2 *", closeBooks, millrace.ScheduleZone(oslo)))
	// Output:
	// <nil>
	// millrace: the schedule "never": the spec "0 0 30 2 *" can never fire
}
