package telemetry

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Printable makes anyone's bytes safe for a log, a terminal or a text column: what is
// not a visible character is escaped as in Go, and the result is cut near limit bytes.
func Printable(text string, limit int) string {
	if len(text) <= limit && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for text != "" {
		if out.Len() >= limit {
			return out.String() + "…"
		}
		r, width := utf8.DecodeRuneInString(text)
		if r != utf8.RuneError && strconv.IsPrint(r) {
			out.WriteString(text[:width])
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:width]), `"`))
		}
		text = text[width:]
	}
	return out.String()
}

// ErrorText is err as Millrace logs and stores it. It goes through fmt, which survives an Error method that panics.
func ErrorText(err error) string { return Printable(fmt.Sprint(err), 2000) }
