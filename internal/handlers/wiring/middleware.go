package wiring

import (
	"context"
	"errors"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/sony/gobreaker"
)

const (
	handlerTimeout = 20 * time.Second

	// One event cannot open the breaker: in a window it has five attempts and two retries.
	timeoutsToOpen = 10
	breakerWindow  = 2 * time.Minute
	breakerRest    = 5 * time.Second
)

// correlate gives an event that has no correlation id its own id as one. Millrace passes that on to all
// that the handler publishes, which middleware.CorrelationID could do only for returned messages.
func correlate(next message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		middleware.SetCorrelationID(msg.UUID, msg)
		return next(msg)
	}
}

// newBreaker opens when handlers keep running out of time, as on slow queries, so that events keep
// their attempts. Any other error may be one event's own, and is left to parking.
func newBreaker() middleware.CircuitBreaker {
	return middleware.NewCircuitBreaker(gobreaker.Settings{
		Interval: breakerWindow, Timeout: breakerRest,
		IsSuccessful: func(err error) bool { return !errors.Is(err, context.DeadlineExceeded) },
		ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= timeoutsToOpen },
	})
}
