package calculator

import (
	"net/http"

	"github.com/millrace/millrace/internal/handlers/money"
	"github.com/millrace/millrace/internal/handlers/web"
)

type quote struct {
	MonthlyPayment money.Amount `json:"monthly_payment"`
	money.Loan
	Rate   money.Percent `json:"rate"`
	Months int           `json:"months"`
}

func getQuote(w http.ResponseWriter, r *http.Request) error {
	in, err := web.Query(r)
	if err != nil {
		return err
	}
	loan, rate := readLoan(in), web.Number(in, "rate", money.ParsePercent)
	if err := in.Err(); err != nil {
		return err
	}
	return web.Answer(w, http.StatusOK, quote{
		MonthlyPayment: loan.MonthlyPayment(rate), Loan: loan, Rate: rate, Months: loan.Months(),
	})
}

func readLoan(in *web.Input) money.Loan {
	return money.Loan{
		Amount: web.Number(in, "amount", money.ParsePrincipal),
		Years:  web.Number(in, "years", money.ParseYears),
	}
}
