package main

import (
	"fmt"
	"io"
	"strings"
)

const welcome = `The mortgage system is listening on %[1]s

Get a quote:
  curl '%[1]s/api/quote?amount=3000000&rate=5&years=30'
Apply for a loan:
  curl %[1]s/api/applications -H 'Content-Type: application/json' \
    -d '{"applicant":"Test Applicant","amount":"3000000","property_value":"4500000","monthly_income":"90000","years":30}'
Follow it, with the id from that answer:
  curl %[1]s/api/applications/ID
Look at a service's outbox and inbox:
  go run ./cmd/millrace status --config %[2]s

Ctrl-C stops it.
`

func printWelcome(w io.Writer, url, configPath string) {
	fmt.Fprintf(w, welcome, url, shellQuote(printable(configPath)))
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
