package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/handlers/calculator"
)

const welcome = `The mortgage system is listening on %[1]s

%[3]sFollow an application through all the services in the console. Open this address first: its token
signs you in, for the page's links to the console too.
  %[4]s
Or look with:
  go run ./cmd/millrace status --config %[2]s

Ctrl-C stops it.
`

const calculatorTour = `Open that in a browser, or get a quote:
  curl '%[1]s/api/quote?amount=3000000&rate=5&years=30'
Apply for a loan:
  curl %[1]s/api/applications -H 'Content-Type: application/json' \
    -d '{"applicant":"Test Applicant","amount":"3000000","property_value":"4500000","monthly_income":"90000","years":30}'
Follow it, with the id from that answer:
  curl %[1]s/api/applications/ID
`

func printWelcome(w io.Writer, address string, first *service, consoleToken string) {
	url, path := "http://"+address, consolePath+"/"
	console := url + path
	if consoleToken != "" {
		console = admin.SignInURL(address, path, consoleToken)
	}
	var tour string
	if first.name == calculator.Name {
		tour = fmt.Sprintf(calculatorTour, url)
	}
	fmt.Fprintf(w, welcome, url, shellQuote(printable(first.configPath)), tour, console)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
