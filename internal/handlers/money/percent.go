package money

import (
	"fmt"

	"github.com/shopspring/decimal"
)

// Percent is a share from 0 to 100. In JSON it is a string.
type Percent struct{ value decimal.Decimal }

// ParsePercent reads 4.79 as 4.79%. Its error does not repeat the text.
func ParsePercent(text string) (Percent, error) {
	value, ok := PercentRange().parse(text)
	if !ok {
		return Percent{}, fmt.Errorf("must be a percentage %s", PercentRange())
	}
	return Percent{value}, nil
}

// WholePercent returns n%.
func WholePercent(n uint8) Percent { return Percent{decimal.NewFromInt(int64(n))} }

// Covers reports whether part is at most p of whole. Nothing is rounded: one cent over is over.
func (p Percent) Covers(part, whole Amount) bool {
	return part.value.Shift(2).LessThanOrEqual(whole.value.Mul(p.value))
}

// Below reports whether p is less than other.
func (p Percent) Below(other Percent) bool { return p.value.LessThan(other.value) }

func (p Percent) String() string { return p.value.String() }

// MarshalText implements encoding.TextMarshaler.
func (p Percent) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText accepts what ParsePercent does.
func (p *Percent) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePercent(string(text))
	return err
}
