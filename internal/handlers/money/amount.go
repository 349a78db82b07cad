// Package money holds amounts, percentages and loan arithmetic, all in exact decimals.
package money

import (
	"fmt"

	"github.com/shopspring/decimal"
)

const centPlaces = 2

// Amount is a sum of money in whole cents. In JSON it is a string, which no reader rounds.
type Amount struct{ value decimal.Decimal }

// ParseAmount reads a sum from 0.01 to 999999999999.99. Its error does not repeat the text.
func ParseAmount(text string) (Amount, error) {
	value, ok := AmountRange().parse(text)
	if !ok {
		return Amount{}, fmt.Errorf("must be %s", AmountRange())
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
