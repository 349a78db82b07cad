package millracetest_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracetest"
)

type handler = func(context.Context, *millrace.Tx, millrace.Event) error

func handling(opts ...millrace.HandlerOption) func(*millracetest.Service, handler) error {
	return func(s *millracetest.Service, fn handler) error { return s.Handle("billing", "loans", fn, opts...) }
}

func handlingBatches(s *millracetest.Service, fn handler) error {
	return s.HandleBatch("billing", "loans", func(ctx context.Context, tx *millrace.Tx, events []millrace.Event) (err error) {
		for _, e := range events {
			err = errors.Join(err, fn(ctx, tx, e))
		}
		return err
	})
}

func TestSettleAndTwiceWorkInEveryMode(t *testing.T) {
	t.Parallel()
	for name, register := range map[string]func(*millracetest.Service, handler) error{
		"concurrent":       handling(millrace.HandlerConcurrency(4)),
		"batch":            handling(millrace.HandlerBatch(10)),
		"concurrent batch": handling(millrace.HandlerConcurrency(4), millrace.HandlerBatch(10)),
		"middleware":       handling(millrace.HandlerMiddleware(middleware.Recoverer)),
		"whole":            handlingBatches,
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, s *millracetest.Service, times int64) {
				var calls atomic.Int64
				require.NoError(t, register(s, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
					if calls.Add(1); e.Key == "bad" {
						return errors.New("declined")
					}
					return passOn("billed")(ctx, tx, e)
				}))
				var events []millrace.Event
				for i := range 30 {
					events = append(events, event("loans", fmt.Sprint("loan-", i%7)))
				}
				publish(t, s, events...)
				s.Settle()
				require.Equal(t, 30*times, calls.Load())
				require.Len(t, s.Published("billed"), 30)

				publish(t, s, event("loans", "bad"))
				require.ErrorContains(t, s.TrySettle(t.Context()), "parked: declined")
			})
		})
	}
}
