package calculator

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/handlers/money"
)

const (
	maxNameLength = 200
	// notInAName is a pattern that Go and JavaScript read alike. U+2028 and U+2029 break lines.
	// U+FFFD is what is left of a letter that was wrongly encoded on its way here.
	notInAName = "[\\p{Cc}\u2028\u2029\ufffd]"
)

var forbidden = regexp.MustCompile(notInAName)

// Limits are what the fields of an application may hold, for a client that checks them before it sends.
type Limits struct {
	NameLength int                    `json:"nameLength"`
	NotInAName string                 `json:"notInAName"`
	Numbers    map[string]money.Range `json:"numbers"`
}

// FieldLimits returns the limits that POST /api/applications enforces.
func FieldLimits() Limits {
	return Limits{NameLength: maxNameLength, NotInAName: notInAName, Numbers: map[string]money.Range{
		"amount":         money.PrincipalRange(),
		"rate":           money.PercentRange(),
		"years":          money.YearsRange(),
		"property_value": money.AmountRange(),
		"monthly_income": money.AmountRange(),
	}}
}

func parseName(text string) (string, error) {
	name := strings.TrimSpace(text)
	if name == "" || utf8.RuneCountInString(name) > maxNameLength {
		return "", fmt.Errorf("must be 1 to %d characters", maxNameLength)
	}
	if forbidden.MatchString(name) {
		return "", errors.New("must be one line of text, with no control or broken characters")
	}
	return name, nil
}
