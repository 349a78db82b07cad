package money

import (
	"fmt"
	"strconv"

	"github.com/shopspring/decimal"
)

const (
	maxYears = 50
	// minPrincipal keeps the monthly payment of the longest loan above zero.
	minPrincipal = 100
)

// Loan is a sum that is repaid in equal monthly payments.
type Loan struct {
	Amount Amount `json:"amount"`
	Years  int    `json:"years"`
}

// ParsePrincipal is ParseAmount for the sum of a loan, which is at least 100.
func ParsePrincipal(text string) (Amount, error) {
	value, ok := PrincipalRange().parse(text)
	if !ok {
		return Amount{}, fmt.Errorf("must be %s", PrincipalRange())
	}
	return Amount{value}, nil
}

// ParseYears reads the length of a loan.
func ParseYears(text string) (int, error) {
	years, err := strconv.ParseUint(text, 10, 8) // unlike Atoi, it takes no sign
	if err != nil || !isTerm(int(years)) {
		return 0, fmt.Errorf("must be a whole number from 1 to %d", maxYears)
	}
	return int(years), nil
}

func isPrincipal(a Amount) bool { return a.value.GreaterThanOrEqual(decimal.NewFromInt(minPrincipal)) }

func isTerm(years int) bool { return years >= 1 && years <= maxYears }

// Validate checks a loan that did not come from ParsePrincipal and ParseYears.
func (l Loan) Validate() error {
	if !isPrincipal(l.Amount) {
		return fmt.Errorf("amount must be at least %d", minPrincipal)
	}
	if !isTerm(l.Years) {
		return fmt.Errorf("years must be from 1 to %d", maxYears)
	}
	return nil
}

// Months is the number of payments.
func (l Loan) Months() int { return 12 * l.Years }

// MonthlyPayment is the annuity of a valid loan at a nominal yearly rate, compounded monthly.
// It is exact until one last rounding to the nearest cent, halves up.
func (l Loan) MonthlyPayment(rate Percent) Amount {
	months := decimal.NewFromInt(int64(l.Months()))
	if rate.value.IsZero() {
		return Amount{l.Amount.value.DivRound(months, centPlaces)}
	}
	// P·r·(1+r)ⁿ / ((1+r)ⁿ−1), multiplied through by 1200ⁿ⁺¹, since r = rate/1200 is no finite decimal.
	scale := decimal.NewFromInt(12 * 100)
	grown := scale.Add(rate.value).Pow(months)
	numerator := l.Amount.value.Mul(rate.value).Mul(grown)
	denominator := scale.Mul(grown.Sub(scale.Pow(months)))
	return Amount{numerator.DivRound(denominator, centPlaces)}
}
