package money

import (
	"slices"

	"github.com/shopspring/decimal"
)

// Schedule is how a loan is repaid.
type Schedule struct {
	MonthlyPayment Amount       `json:"monthly_payment"`
	TotalInterest  Amount       `json:"total_interest"`
	Instalments    []Instalment `json:"instalments"`
}

// Instalment is one month's payment, and the debt that is left after it.
type Instalment struct {
	Month     int    `json:"month"`
	Payment   Amount `json:"payment"`
	Principal Amount `json:"principal"`
	Interest  Amount `json:"interest"`
	Balance   Amount `json:"balance"`
}

// Schedule rounds each month's interest to the cent, and has the last instalment settle what
// the rounding leaves. If a rounded-up payment clears the loan early, the rest are zero.
// At extreme terms the last can also be large. The page's loan.js follows the same rules.
func (l Loan) Schedule(rate Percent) Schedule {
	s := Schedule{MonthlyPayment: l.MonthlyPayment(rate)}
	balance := l.Amount.value
	for month := 1; month <= l.Months(); month++ {
		interest := balance.Mul(rate.value).DivRound(decimal.NewFromInt(12*100), centPlaces)
		principal := decimal.Min(s.MonthlyPayment.value.Sub(interest), balance)
		if month == l.Months() {
			principal = balance
		}
		balance = balance.Sub(principal)
		s.TotalInterest.value = s.TotalInterest.value.Add(interest)
		s.Instalments = append(s.Instalments, Instalment{
			Month: month, Payment: Amount{principal.Add(interest)},
			Principal: Amount{principal}, Interest: Amount{interest}, Balance: Amount{balance},
		})
	}
	return s
}

// Last returns the instalment that clears the loan.
func (s Schedule) Last() Instalment {
	return s.Instalments[slices.IndexFunc(s.Instalments, func(i Instalment) bool { return i.Balance.value.IsZero() })]
}
