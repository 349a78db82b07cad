package events

import (
	"context"
	"errors"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/sony/gobreaker"
)

const (
	eventsPerSecond = 500

	// One event cannot open the breaker: in a window it has five attempts and two retries.
	timeoutsToOpen = 10
	breakerWindow  = 2 * time.Minute
	breakerRest    = 5 * time.Second
)

// stack returns the middleware of one service. All of its subscriptions share it, as they share its database.
//
// The breaker opens when handlers keep running out of time, so that a struggling database gets a rest and
// events keep their attempts. Any other error may be one event's own, and is left to parking.
// The throttle keeps a backlog from crowding out the service's other work. Any middleware rules out
// an inbox.batch above 1.
func stack(service string) []message.HandlerMiddleware {
	breaker := middleware.NewCircuitBreaker(gobreaker.Settings{
		Name: service, Interval: breakerWindow, Timeout: breakerRest,
		IsSuccessful: func(err error) bool { return !errors.Is(err, context.DeadlineExceeded) },
		ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= timeoutsToOpen },
	})
	return []message.HandlerMiddleware{breaker.Middleware, middleware.NewThrottle(eventsPerSecond, time.Second).Middleware}
}
