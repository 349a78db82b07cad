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

const htmlType = "text/html; charset=utf-8"

//go:embed contract.html
var contractTemplate string

type form struct {
	name, contentType, extension string
	render                       func(io.Writer, events.ApplicationApproved) error
}

// forms are counted by the checkpoints of runs under way, so add new ones at the end.
func forms() []form {
	return []form{
		{"contract", htmlType, ".html", renderContract},
		{"schedule", "text/csv; charset=utf-8", ".csv", renderSchedule},
	}
}

func renderContract(w io.Writer, loan events.ApplicationApproved) error {
	contract, err := template.New("contract").Funcs(template.FuncMap{"grouped": grouped}).Parse(contractTemplate)
	if err != nil {
		return err
	}
	return contract.Execute(w, struct {
		Loan     events.ApplicationApproved
		Schedule money.Schedule
	}{loan, loan.Schedule(loan.Rate)})
}

// grouped writes an amount as the page's formatAmount does, with no-break spaces between thousands.
func grouped(amount money.Amount) string {
	text := amount.String()
	for i := len(text) - len("000.00"); i > 0; i -= 3 {
		text = text[:i] + "\u00a0" + text[i:]
	}
	return text
}

// renderSchedule holds only plain numbers: a spreadsheet could take a name for a formula, and
// a grouped amount for text.
func renderSchedule(w io.Writer, loan events.ApplicationApproved) error {
	rows := [][]string{{"month", "payment", "principal", "interest", "balance"}}
	for _, i := range loan.Schedule(loan.Rate).Instalments {
		rows = append(rows, []string{
			strconv.Itoa(i.Month), i.Payment.String(), i.Principal.String(), i.Interest.String(), i.Balance.String(),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
