package documents

import (
	_ "embed"
	"encoding/csv"
	"html/template"
	"io"
	"strconv"

	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/money"
)

//go:embed contract.html
var contractTemplate string

type form struct {
	name, contentType, extension string
	render                       func(io.Writer, events.ApplicationApproved) error
}

// forms are counted by the checkpoints of runs under way, so add new ones at the end.
func forms() []form {
	return []form{
		{"contract", "text/html; charset=utf-8", ".html", renderContract},
		{"schedule", "text/csv; charset=utf-8", ".csv", renderSchedule},
	}
}

func renderContract(w io.Writer, loan events.ApplicationApproved) error {
	contract, err := template.New("contract").Parse(contractTemplate)
	if err != nil {
		return err
	}
	return contract.Execute(w, struct {
		Loan     events.ApplicationApproved
		Schedule money.Schedule
	}{loan, loan.Schedule(loan.Rate)})
}

// renderSchedule holds only numbers: a spreadsheet could take a name for a formula.
func renderSchedule(w io.Writer, loan events.ApplicationApproved) error {
	rows := [][]string{{"month", "payment", "principal", "interest", "balance"}}
	for _, i := range loan.Schedule(loan.Rate).Instalments {
		rows = append(rows, []string{
			strconv.Itoa(i.Month), i.Payment.String(), i.Principal.String(), i.Interest.String(), i.Balance.String(),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
