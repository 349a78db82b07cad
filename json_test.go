package millrace_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

type jsonLoan struct {
	Note string    `json:"note"`
	Rate float64   `json:"rate,omitzero"`
	Due  time.Time `json:"due,omitzero"`
}

func jsonType(name string) millrace.JSON[jsonLoan] {
	return millrace.JSON[jsonLoan]{Topic: loans, Type: name}
}

func applyNote(ctx context.Context, tx *millrace.Tx, e millrace.Event, loan jsonLoan) error {
	return apply(ctx, tx, event(e.Key, e.Type+" "+loan.Note))
}

func (r *rig) publishNotes(key string, types ...string) {
	r.t.Helper()
	require.NoError(r.t, r.Command(r.t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		for _, name := range types {
			if err := jsonType(name).Publish(ctx, tx, key, jsonLoan{Note: key}); err != nil {
				return err
			}
		}
		return nil
	}))
}

func TestJSONEventsOfSeveralTypesKeepTheirOrderAndAnUnknownTypeParks(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.handle(millrace.ByType(jsonType("Opened").Handler(applyNote), jsonType("Repaid").Handler(applyNote)))
		r.publishNotes("a", "Repaid", "Opened", "Repaid")
		r.publishNotes("b", "Opened", "Sold", "Repaid")
		r.start()
		r.awaitCount(6, "millrace_inbox")
		require.Equal(t, []string{"Repaid a", "Opened a", "Repaid a"}, r.effects("a"))
		require.Equal(t, []string{"Opened b"}, r.effects("b"))
		require.Equal(t, []string{`millrace: no handler takes the event type "Sold": add one to ByType`},
			r.column("SELECT last_error FROM millrace_parked WHERE attempts = 1"))
		for _, record := range r.drained() {
			require.Equal(t, "application/json", record.Headers["content-type"])
			require.JSONEq(t, `{"note": "`+string(record.Key)+`"}`, string(record.Value))
		}
	})
}

func TestAPlainFunctionLastInByTypeTakesOnlyTheOtherTypes(t *testing.T) {
	r := onPostgres(t)
	r.handle(millrace.ByType(jsonType("Opened").Handler(applyNote), apply))
	r.publishNotes("a", "Sold", "Opened")
	r.publish(millrace.Event{Topic: loans, Key: "a", Type: "Opened", Payload: []byte("broken")})
	r.start()
	r.awaitCount(1, "millrace_parked")
	require.Equal(t, []string{`{"note":"a"}`, "Opened a"}, r.effects("a"))
}

func TestAPayloadThatDoesNotDecodeParksAtOnceAndStaysOutOfTheLog(t *testing.T) {
	r := onPostgres(t)
	r.handle(jsonType("Changed").Handler(applyNote))
	causes := map[string]string{
		``:                     "invalid JSON at byte 0",
		`{"note": "a"} secret`: "invalid JSON at byte 15",
		`null`:                 "it is null",
		`{"rate": "secret"}`:   `the field "rate" does not fit float64`,
		`{"due": "secret"}`:    "a type's own decoder refused it with a *time.ParseError",
	}
	var want []string
	for payload, cause := range causes {
		r.publish(event("", payload))
		want = append(want, "millrace: the payload of Changed is no millrace_test.jsonLoan: "+cause)
	}
	r.start()
	r.awaitCount(len(causes), "millrace_parked")
	require.ElementsMatch(t, want, r.column("SELECT last_error FROM millrace_parked WHERE attempts = 1"))
	require.NotContains(t, r.logs.String(), "secret")
}

func TestWhatJSONCannotCarryIsRefused(t *testing.T) {
	r := onPostgres(t)
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		require.ErrorContains(t, jsonType("Opened").Publish(ctx, tx, "a", jsonLoan{Rate: math.NaN()}), "publish Opened: json: unsupported value")
		require.ErrorContains(t, millrace.JSON[*jsonLoan]{Topic: loans, Type: "Opened"}.Publish(ctx, tx, "a", nil), "the value is nil")
		return nil
	}))
	require.Zero(t, r.count("millrace_outbox"))
	require.ErrorContains(t, r.Handle("ledger", loans, millrace.ByType(jsonType("Opened").Handler(nil))), "the function is nil")
}
