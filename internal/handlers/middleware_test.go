package handlers_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/account"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/wiring"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const (
	failingLoans = 10
	refusal      = "circuit breaker is open"
)

func runHandler[E events.Contract](r *rig.Rig, handle func(context.Context, *E) error) {
	run(r, func(app *wiring.App) error { return app.Subscribe("test", cqrs.NewGroupEventHandler(handle)) })
}

// failTenThenServeOne returns once the ten are parked and the last has been handled.
func failTenThenServeOne(t *testing.T, r *rig.Rig, failure error) {
	runHandler(r, func(_ context.Context, e *events.ApplicationApproved) error {
		if e.Applicant == "Healthy" {
			return nil
		}
		return millrace.Permanent(failure)
	})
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

func TestAnEventWithNoCorrelationIDGivesItsOwnIDToWhatItCauses(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		run(r, func(app *wiring.App) error { return account.Register(t.Context(), app) })
		deliver(r, approved(t, "Test Applicant"))
		var cause, headers string
		require.NoError(t, r.DB().QueryRow(`SELECT cause.id, effect.headers FROM millrace_outbox cause, millrace_outbox effect
			WHERE cause.type = 'ApplicationApproved' AND effect.type = 'AccountOpened'`).Scan(&cause, &headers))
		require.JSONEq(t, `{"content-type": "application/json", "correlation_id": "`+cause+`"}`, headers)
	})
}

func TestOnlyValidEventsOfItsTypeReachAHandler(t *testing.T) {
	const valid = `{"application_id":"a","at":"2026-01-02T03:04:05Z","applicant":"A","amount":"1000","years":30,` +
		`"property_value":"2000","monthly_income":"90","added_later":true}`
	each(t, func(t *testing.T, r *rig.Rig) {
		seen := make(chan string, 10)
		runHandler(r, func(_ context.Context, e *events.ApplicationSubmitted) error {
			seen <- e.Amount.String()
			return nil
		})
		topic := events.ApplicationSubmitted{}.Route().Topic
		send := func(eventType, payload string) {
			r.Publish(millrace.Event{Topic: topic, Type: eventType, Payload: []byte(payload)})
		}
		send("AddedLater", "not JSON")
		breakages := map[string]string{
			valid: "", `"a"`: `""`, `"1000"`: `"1e999999"`, `"amount"`: `"sum"`, `:30`: `:2000000000`, `"monthly_income"`: `"income"`,
		}
		for old, broken := range breakages {
			send("ApplicationSubmitted", strings.Replace(valid, old, broken, 1))
		}
		send("ApplicationSubmitted", valid)

		r.AwaitAtLeast(len(breakages)+2, "millrace_inbox")
		require.Equal(t, len(breakages), r.Count("millrace_parked"))
		require.Equal(t, len(breakages), r.Count("millrace_parked WHERE last_error LIKE '%invalid ApplicationSubmitted%'"))
		require.Len(t, seen, 1)
		require.Equal(t, "1000.00", <-seen)
	})
}
