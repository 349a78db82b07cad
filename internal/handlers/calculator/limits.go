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
	// visible matches a character that leaves a mark. Those listed one by one are blank letters and symbols.
	visible = "[^\\p{Cc}\\p{Cf}\\p{Z}\\p{M}\u115f\u1160\u2800\u3164\uffa0]"
)

var forbidden, required = regexp.MustCompile(notInAName), regexp.MustCompile(visible)

// Limits are what the fields of an application may hold, for a client that checks them before it sends.
type Limits struct {
	NameLength int                    `json:"nameLength"`
	NotInAName string                 `json:"notInAName"`
	Visible    string                 `json:"visible"`
	Numbers    map[string]money.Range `json:"numbers"`
}

// FieldLimits returns the limits that POST /api/applications enforces.
func FieldLimits() Limits {
	return Limits{NameLength: maxNameLength, NotInAName: notInAName, Visible: visible, Numbers: map[string]money.Range{
		"amount":         money.PrincipalRange(),
		"rate":           money.PercentRange(),
		"years":          money.YearsRange(),
		"property_value": money.AmountRange(),
		"monthly_income": money.AmountRange(),
	}}
}

func parseName(text string) (string, error) {
	name := strings.TrimSpace(text)
	if !required.MatchString(name) || utf8.RuneCountInString(name) > maxNameLength {
		return "", fmt.Errorf("must be 1 to %d characters, not all of them blank", maxNameLength)
	}
	if forbidden.MatchString(name) {
		return "", errors.New("must be one line of text, with no control or broken characters")
	}
	return name, nil
}
