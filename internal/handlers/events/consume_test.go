package events

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func TestOnlyValidEventsOfItsTypeReachAHandler(t *testing.T) {
	const valid = `{"application_id":"a","at":"2026-01-02T03:04:05Z","applicant":"A","amount":"1000","years":30,` +
		`"property_value":"2000","monthly_income":"90","added_later":true}`
	var seen []string
	d := dispatcher{On(func(_ context.Context, _ *millrace.Tx, e ApplicationSubmitted) error {
		seen = append(seen, e.Amount.String())
		return nil
	})}
	deliver := func(eventType, payload string) error {
		return d.dispatch(t.Context(), nil, millrace.Event{Type: eventType, Payload: []byte(payload)})
	}

	require.NoError(t, deliver("AddedLater", "not JSON"))
	for old, broken := range map[string]string{
		valid: "", `"a"`: `""`, `"1000"`: `"1e999999"`, `"amount"`: `"sum"`, `:30`: `:2000000000`, `"monthly_income"`: `"income"`,
	} {
		require.ErrorContains(t, deliver("ApplicationSubmitted", strings.Replace(valid, old, broken, 1)), "invalid ApplicationSubmitted", old)
	}
	require.NoError(t, deliver("ApplicationSubmitted", valid))
	require.Equal(t, []string{"1000.00"}, seen)
}
