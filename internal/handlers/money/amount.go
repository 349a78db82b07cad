// Package money holds amounts, percentages and loan arithmetic, all in exact decimals.
package money

import (
	"errors"
	"strings"

	"github.com/shopspring/decimal"
)

const (
	amountDigits = 12
	centPlaces   = 2
)

// Amount is a sum of money in whole cents. In JSON it is a string, which no reader rounds.
type Amount struct{ value decimal.Decimal }

// ParseAmount reads a sum from 0.01 to 999999999999.99. Its error does not repeat the text.
func ParseAmount(text string) (Amount, error) {
	value, ok := parsePlain(text, amountDigits, centPlaces)
	if !ok || value.IsZero() {
		return Amount{}, errors.New("must be from 0.01 to 999999999999.99, in plain digits with at most 2 decimals")
	}
	return Amount{value}, nil
}

// IsZero reports whether a was never set.
func (a Amount) IsZero() bool { return a.value.IsZero() }

func (a Amount) String() string { return a.value.StringFixed(centPlaces) }

// MarshalText implements encoding.TextMarshaler.
func (a Amount) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText accepts what ParseAmount does.
func (a *Amount) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAmount(string(text))
	return err
}

// parsePlain checks the shape first: decimal itself accepts 1e999999999, and would spend
// minutes and gigabytes on comparing it with a limit.
func parsePlain(text string, digits, places int) (decimal.Decimal, bool) {
	whole, fraction, hasPoint := strings.Cut(text, ".")
	if !isDigits(whole, digits) || hasPoint && !isDigits(fraction, places) {
		return decimal.Decimal{}, false
	}
	value, err := decimal.NewFromString(text)
	return value, err == nil
}

func isDigits(text string, most int) bool {
	return text != "" && len(text) <= most && strings.Trim(text, "0123456789") == ""
}
