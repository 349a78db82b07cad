package handlers_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const (
	failingLoans = 10
	refusal      = "circuit breaker is open"
)

// failTenThenServeOne returns once the ten are parked and the last has been handled.
func failTenThenServeOne(t *testing.T, r *rig.Rig, failure error) {
	run(r, events.Consume(r.Client, "test", events.On(func(_ context.Context, _ *millrace.Tx, e events.ApplicationApproved) error {
		if e.Applicant == "Healthy" {
			return nil
		}
		return millrace.Permanent(failure)
	})))
	for range failingLoans {
		deliver(r, approved(t, "Failing"))
	}
	deliver(r, approved(t, "Healthy"))
	require.Equal(t, failingLoans, r.Count("millrace_parked"))
}

func TestPoisonEventsParkAndLeaveTheBreakerClosed(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		failTenThenServeOne(t, r, errors.New("poison"))
		require.NotContains(t, r.Logs.String(), refusal)
	})
}

func TestTimeoutsInARowOpenTheBreakerAndTheEventThatWaitsIsNotParked(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		failTenThenServeOne(t, r, context.DeadlineExceeded)
		r.AwaitLog(refusal)
	})
}
