package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf16"

	"github.com/millrace/millrace/internal/telemetry"
)

// report prints value as one line of JSON if that was asked for, and otherwise for people.
func report[T any](t *tool, value T, forPeople func(*page, T)) error {
	if t.asJSON {
		return json.NewEncoder(inertJSON{t.stdout}).Encode(value)
	}
	var p page
	forPeople(&p, value)
	return p.print(t.stdout)
}

// inertJSON escapes what JSON allows but a terminal obeys: DEL, C1, bidi and other unseen
// characters. Each write must be whole JSON, where those can stand only inside strings.
type inertJSON struct{ to io.Writer }

func (w inertJSON) Write(text []byte) (int, error) {
	var out strings.Builder
	for _, r := range string(text) {
		if r <= '~' || strconv.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	if _, err := io.WriteString(w.to, out.String()); err != nil {
		return 0, err
	}
	return len(text), nil
}

// page is text in aligned columns. It escapes every cell, so none can drive the terminal.
type page struct {
	text    strings.Builder
	clipped bool
}

func (p *page) row(cells ...string) {
	for i, cell := range cells {
		if i > 0 {
			p.text.WriteByte('\t')
		}
		p.text.WriteString(telemetry.Printable(cell, math.MaxInt))
	}
	p.text.WriteByte('\n')
}

// field is a row that is left out if it has no value.
func (p *page) field(name, value string) {
	if value != "" {
		p.row(name, value)
	}
}

// clip shortens text to about width, and has the page say so.
func (p *page) clip(text string, width int) string {
	short := telemetry.Printable(text, width)
	p.clipped = p.clipped || short != telemetry.Printable(text, width+len(short))
	return short
}

func (p *page) print(to io.Writer) error {
	if p.clipped {
		p.row("Text that ends in … is cut: --json has all of it.")
	}
	columns := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, p.text.String()); err != nil {
		return err
	}
	return columns.Flush()
}

// The widths of what strangers can make long. Ids are never cut, since commands take them.
const (
	nameWidth    = 40
	errorWidth   = 100
	contentWidth = 4000
)

func number[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func span(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}
