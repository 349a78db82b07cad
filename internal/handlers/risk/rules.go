package risk

import (
	"fmt"

	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/money"
)

// Rules are the lending limits. A loan exactly at a limit is acceptable.
type Rules struct {
	Rate               money.Percent `json:"rate"`    // yearly, for an application that names none
	MinRate            money.Percent `json:"minRate"` // the lowest that an application may name
	MaxLoanToValue     money.Percent `json:"maxLoanToValue"`
	MaxPaymentToIncome money.Percent `json:"maxPaymentToIncome"`
}

// DefaultRules returns the rules in force where the configuration is silent.
func DefaultRules() Rules {
	return Rules{
		Rate:               money.WholePercent(5),
		MinRate:            money.WholePercent(1),
		MaxLoanToValue:     money.WholePercent(80),
		MaxPaymentToIncome: money.WholePercent(45),
	}
}

func (r Rules) assess(a events.ApplicationSubmitted, fact events.Fact) events.RiskAssessed {
	var reasons []string
	rate := r.Rate
	if a.Rate != nil {
		// A rate that was agreed to is granted or rejected, and never replaced by another.
		if rate = *a.Rate; rate.Below(r.MinRate) {
			reasons = append(reasons, fmt.Sprintf("the rate is under the lender's lowest, %s%%", r.MinRate))
		}
	}
	payment := a.MonthlyPayment(rate)
	if !r.MaxLoanToValue.Covers(a.Amount, a.PropertyValue) {
		reasons = append(reasons, fmt.Sprintf("the loan is over %s%% of the property's value", r.MaxLoanToValue))
	}
	if !r.MaxPaymentToIncome.Covers(payment, a.MonthlyIncome) {
		reasons = append(reasons, fmt.Sprintf("the monthly payment is over %s%% of the income", r.MaxPaymentToIncome))
	}
	return events.RiskAssessed{
		Fact: fact, Acceptable: len(reasons) == 0, Reasons: reasons,
		Terms: events.Terms{Loan: a.Loan, Rate: rate, MonthlyPayment: payment},
	}
}
