package money

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// Range is what a kind of number may be. The parsers and the web page both go by it.
type Range struct {
	Min      string `json:"min"`
	Max      string `json:"max"`
	Decimals int    `json:"decimals"`
}

// AmountRange is that of ParseAmount.
func AmountRange() Range { return Range{"0.01", "999999999999.99", centPlaces} }

// PrincipalRange is that of ParsePrincipal.
func PrincipalRange() Range { return Range{strconv.Itoa(minPrincipal), AmountRange().Max, centPlaces} }

// PercentRange is that of ParsePercent.
func PercentRange() Range { return Range{"0", "100", 4} }

// YearsRange is that of ParseYears.
func YearsRange() Range { return Range{"1", strconv.Itoa(maxYears), 0} }

func (r Range) String() string {
	return fmt.Sprintf("from %s to %s, in plain digits with at most %d decimals", r.Min, r.Max, r.Decimals)
}

// parse checks the shape first: decimal itself accepts 1e999999999, and would spend
// minutes and gigabytes on comparing it with a limit.
func (r Range) parse(text string) (decimal.Decimal, bool) {
	widest, _, _ := strings.Cut(r.Max, ".")
	whole, fraction, hasPoint := strings.Cut(text, ".")
	if !isDigits(whole, len(widest)) || hasPoint && !isDigits(fraction, r.Decimals) {
		return decimal.Decimal{}, false
	}
	value, err := decimal.NewFromString(text)
	return value, err == nil && !value.LessThan(decimal.RequireFromString(r.Min)) && !value.GreaterThan(decimal.RequireFromString(r.Max))
}

func isDigits(text string, most int) bool {
	return text != "" && len(text) <= most && strings.Trim(text, "0123456789") == ""
}
