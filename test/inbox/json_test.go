package inbox_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

type jsonLoan struct {
	Note string    `json:"note"`
	Rate float64   `json:"rate,omitzero"`
	Due  time.Time `json:"due,omitzero"`
}

func jsonType(name string) millrace.JSON[jsonLoan] {
	return millrace.JSON[jsonLoan]{Topic: rig.Loans, Type: name}
}

func applyNote(ctx context.Context, tx *millrace.Tx, e millrace.Event, loan jsonLoan) error {
	return rig.Apply(ctx, tx, rig.Event(e.Key, e.Type+" "+loan.Note))
}

func publishNotes(r *rig.Rig, key string, types ...string) {
	r.T.Helper()
	require.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		for _, name := range types {
			if err := jsonType(name).Publish(ctx, tx, key, jsonLoan{Note: key}); err != nil {
				return err
			}
		}
		return nil
	}))
}

func TestJSONEventsOfSeveralTypesKeepTheirOrderAndAnUnknownTypeParks(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.HandleLoans(millrace.ByType(jsonType("Opened").Handler(applyNote), jsonType("Repaid").Handler(applyNote)))
		publishNotes(r, "a", "Repaid", "Opened", "Repaid")
		publishNotes(r, "b", "Opened", "Sold", "Repaid")
		r.Start()
		r.AwaitCount(6, "millrace_inbox")
		require.Equal(t, []string{"Repaid a", "Opened a", "Repaid a"}, r.Effects("a"))
		require.Equal(t, []string{"Opened b"}, r.Effects("b"))
		require.Equal(t, []string{`millrace: no handler takes the event type "Sold": add one to ByType`},
			r.Column("SELECT last_error FROM millrace_parked WHERE attempts = 1"))
		for _, record := range r.Drained() {
			require.Equal(t, "application/json", record.Headers["content-type"])
			require.JSONEq(t, `{"note": "`+string(record.Key)+`"}`, string(record.Value))
		}
	})
}

func TestAPlainFunctionLastInByTypeTakesOnlyTheOtherTypes(t *testing.T) {
	r := rig.OnPostgres(t)
	r.HandleLoans(millrace.ByType(jsonType("Opened").Handler(applyNote), rig.Apply))
	publishNotes(r, "a", "Sold", "Opened")
	r.Publish(millrace.Event{Topic: rig.Loans, Key: "a", Type: "Opened", Payload: []byte("broken")})
	r.Start()
	r.AwaitCount(1, "millrace_parked")
	require.Equal(t, []string{`{"note":"a"}`, "Opened a"}, r.Effects("a"))
}

func TestAPayloadThatDoesNotDecodeParksAtOnceAndStaysOutOfTheLog(t *testing.T) {
	r := rig.OnPostgres(t)
	r.HandleLoans(jsonType("Changed").Handler(applyNote))
	causes := map[string]string{
		``:                     "invalid JSON at byte 0",
		`{"note": "a"} secret`: "invalid JSON at byte 15",
		`null`:                 "it is null",
		`{"rate": "secret"}`:   `the field "rate" does not fit float64`,
		`{"due": "secret"}`:    "a type's own decoder refused it with a *time.ParseError",
	}
	var want []string
	for payload, cause := range causes {
		r.Publish(rig.Event("", payload))
		want = append(want, "millrace: the payload of Changed is no inbox_test.jsonLoan: "+cause)
	}
	r.Start()
	r.AwaitCount(len(causes), "millrace_parked")
	require.ElementsMatch(t, want, r.Column("SELECT last_error FROM millrace_parked WHERE attempts = 1"))
	require.NotContains(t, r.Logs.String(), "secret")
}

func TestWhatJSONCannotCarryIsRefused(t *testing.T) {
	r := rig.OnPostgres(t)
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		require.ErrorContains(t, jsonType("Opened").Publish(ctx, tx, "a", jsonLoan{Rate: math.NaN()}), "publish Opened: json: unsupported value")
		require.ErrorContains(t, millrace.JSON[*jsonLoan]{Topic: rig.Loans, Type: "Opened"}.Publish(ctx, tx, "a", nil), "the value is nil")
		return nil
	}))
	require.Zero(t, r.Count("millrace_outbox"))
	require.ErrorContains(t, r.Handle("ledger", rig.Loans, millrace.ByType(jsonType("Opened").Handler(nil))), "the function is nil")
}
