package money

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMonthlyPaymentMatchesKnownLoans(t *testing.T) {
	for _, c := range []struct {
		amount, rate string
		years        int
		want         string
	}{
		{"3000000", "5", 30, "16104.65"},
		{"200000", "6.5", 30, "1264.14"},
		{"100000", "6", 15, "843.86"},
		{"1200", "0", 1, "100.00"},
		{"120.06", "0", 1, "10.01"}, // half a cent goes up
		{"100", "0", 50, "0.17"},
	} {
		amount, err := ParsePrincipal(c.amount)
		require.NoError(t, err)
		rate, err := ParsePercent(c.rate)
		require.NoError(t, err)
		require.Equal(t, c.want, Loan{amount, c.years}.MonthlyPayment(rate).String(), c)
	}
}

func amounts(leastCents int64) *rapid.Generator[Amount] {
	return rapid.Map(rapid.Int64Range(leastCents, 1e14-1), func(cents int64) Amount { return Amount{decimal.New(cents, -2)} })
}

// The oracle knows no annuity formula: it runs the account month by month, in fractions.
func TestMonthlyPaymentIsWithinHalfACentOfClearingTheLoan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		loan := Loan{amounts(100*minPrincipal).Draw(t, "amount"), rapid.IntRange(1, maxYears).Draw(t, "years")}
		rate := Percent{decimal.New(rapid.Int64Range(0, 1e6).Draw(t, "rate"), -4)}
		// The balance is numerator/denominator, in tenths of a cent.
		signOfDebtAfter := func(payment decimal.Decimal) int {
			numerator, denominator := loan.Amount.value.Shift(3).BigInt(), big.NewInt(1)
			scale := big.NewInt(1200 * 1e4)
			growth := new(big.Int).Add(scale, rate.value.Shift(4).BigInt())
			for range loan.Months() {
				numerator.Mul(numerator, growth)
				denominator.Mul(denominator, scale)
				numerator.Sub(numerator, new(big.Int).Mul(payment.Shift(3).BigInt(), denominator))
			}
			return numerator.Sign()
		}
		payment, halfCent := loan.MonthlyPayment(rate), decimal.New(5, -3)
		require.GreaterOrEqual(t, signOfDebtAfter(payment.value.Sub(halfCent)), 0)
		require.Negative(t, signOfDebtAfter(payment.value.Add(halfCent)))
		_, err := ParseAmount(payment.String())
		require.NoError(t, err, "a consumer must be able to read any payment")
	})
}

func TestAmountsSurviveTheirText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := amounts(1).Draw(t, "amount")
		text, err := want.MarshalText()
		require.NoError(t, err)
		var got Amount
		require.NoError(t, got.UnmarshalText(text))
		require.True(t, want.value.Equal(got.value), "%s became %s", want, got)
	})
}

func TestAbsurdAndMalformedNumbersAreRefused(t *testing.T) {
	for _, text := range []string{
		"", " 5", "5 ", "-1", "+1", ".5", "5.", "1.2.3", "1,5", "1e2", "1e999999", "1e-999999999", "1e1", "NaN", "Inf", "0x1", "５",
		"1000000000000", "1.00001", strings.Repeat("9", 1<<20), "1." + strings.Repeat("0", 1<<20),
	} {
		label := fmt.Sprintf("%.20q", text)
		_, err := ParseAmount(text)
		require.Error(t, err, label)
		_, err = ParsePercent(text)
		require.Error(t, err, label)
	}
}

func TestLimitsAreExact(t *testing.T) {
	checkLimit(t, ParseAmount, "0.01", "0.00")
	checkLimit(t, ParseAmount, "999999999999.99", "1000000000000")
	checkLimit(t, ParseAmount, "1.23", "1.234")
	checkLimit(t, ParsePrincipal, "100", "99.99")
	checkLimit(t, ParsePercent, "100", "100.0001")
	checkLimit(t, ParseYears, "1", "0")
	checkLimit(t, ParseYears, "50", "51")
}

func checkLimit[T any](t *testing.T, parse func(string) (T, error), inside, outside string) {
	t.Helper()
	_, err := parse(inside)
	require.NoError(t, err, inside)
	_, err = parse(outside)
	require.Error(t, err, outside)
}

func TestAScheduleRepaysExactlyTheLoan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		loan := Loan{amounts(100*minPrincipal).Draw(t, "amount"), rapid.IntRange(1, maxYears).Draw(t, "years")}
		s := loan.Schedule(Percent{decimal.New(rapid.Int64Range(0, 1e6).Draw(t, "rate"), -4)})
		require.Len(t, s.Instalments, loan.Months())
		var paid decimal.Decimal
		for _, i := range s.Instalments {
			paid = paid.Add(i.Payment.value)
			require.False(t, i.Principal.value.IsNegative() || i.Balance.value.IsNegative())
			require.True(t, i.Balance.IsZero() || i.Payment.value.Equal(s.MonthlyPayment.value))
		}
		require.True(t, s.Instalments[loan.Months()-1].Balance.IsZero())
		require.True(t, paid.Equal(loan.Amount.value.Add(s.TotalInterest.value)))
	})
}
