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
	loan, rate, err := readQuery(r)
	if err != nil {
		return err
	}
	return web.Answer(w, http.StatusOK, quote{
		MonthlyPayment: loan.MonthlyPayment(rate), Loan: loan, Rate: rate, Months: loan.Months(),
	})
}

func getSchedule(w http.ResponseWriter, r *http.Request) error {
	loan, rate, err := readQuery(r)
	if err != nil {
		return err
	}
	return web.Answer(w, http.StatusOK, loan.Schedule(rate))
}

func readQuery(r *http.Request) (money.Loan, money.Percent, error) {
	in, err := web.Query(r)
	if err != nil {
		return money.Loan{}, money.Percent{}, err
	}
	loan, rate := readLoan(in), web.Number(in, "rate", money.ParsePercent)
	return loan, rate, in.Err()
}

func readLoan(in *web.Input) money.Loan {
	return money.Loan{
		Amount: web.Number(in, "amount", money.ParsePrincipal),
		Years:  web.Number(in, "years", money.ParseYears),
	}
}
