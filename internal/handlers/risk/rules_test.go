package risk

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/money"
)

func TestALoanAtALimitIsAcceptableAndOneCentOverIsNot(t *testing.T) {
	const (
		overValue  = "the loan is over 80% of the property's value"
		overIncome = "the monthly payment is over 45% of the income"
	)
	amount := func(text string) money.Amount {
		parsed, err := money.ParseAmount(text)
		require.NoError(t, err)
		return parsed
	}
	for _, c := range []struct {
		value, income string
		reasons       []string
	}{
		{"3750000", "35788.12", nil},
		{"3749999.99", "35788.12", []string{overValue}},
		{"3750000", "35788.11", []string{overIncome}},
		{"1", "1", []string{overValue, overIncome}},
	} {
		verdict := DefaultRules().assess(events.ApplicationSubmitted{
			Loan: money.Loan{Amount: amount("3000000"), Years: 30}, PropertyValue: amount(c.value), MonthlyIncome: amount(c.income),
		}, events.Now("a"))
		require.Equal(t, c.reasons, verdict.Reasons, c)
		require.Equal(t, c.reasons == nil, verdict.Acceptable, c)
		require.Equal(t, "16104.65", verdict.MonthlyPayment.String())
	}
}

func TestALoanIsJudgedAtTheRateThatItNamesOrElseAtTheLenders(t *testing.T) {
	const released = `"amount":"3000000.00","years":30,"property_value":"4500000.00","monthly_income":"90000.00"`
	for member, want := range map[string]struct {
		rate, payment string
		reasons       []string
	}{
		``:              {"5", "16104.65", nil},
		`,"rate":"3.5"`: {"3.5", "13471.34", nil},
		`,"rate":"1"`:   {"1", "9649.19", nil},
		`,"rate":"0"`:   {"0", "8333.33", []string{"the rate is under the lender's lowest, 1%"}},
	} {
		var application events.ApplicationSubmitted
		require.NoError(t, json.Unmarshal([]byte("{"+released+member+"}"), &application))
		verdict := DefaultRules().assess(application, events.Now("a"))
		require.Equal(t, want.rate, verdict.Rate.String())
		require.Equal(t, want.payment, verdict.MonthlyPayment.String())
		require.Equal(t, want.reasons, verdict.Reasons)
	}
}
