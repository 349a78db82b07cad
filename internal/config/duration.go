package config

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"time"
)

var (
	bareNumber  = regexp.MustCompile(`^[+-]?[0-9.]*[0-9]$`)
	leadingDays = regexp.MustCompile(`^([0-9.]+)d([0-9].*)?$`)
)

// ParseDuration reads what time.ParseDuration reads, and days of 24 hours: 7d, 1d12h.
// It refuses a negative duration. Its errors do not repeat the text.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "-") {
		return 0, errors.New("must not be negative")
	}
	if text != "0" && bareNumber.MatchString(text) {
		return 0, errors.New("a number without a unit is ambiguous: add ms, s, m, h or d, as in 15s")
	}
	days, rest := "0", text
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, rest = parts[1], "0s"+parts[2]
	}
	hourPerDay, daysErr := time.ParseDuration(days + "h")
	remainder, restErr := time.ParseDuration(rest)
	if daysErr != nil || restErr != nil || hourPerDay > (math.MaxInt64-remainder)/24 {
		return 0, errors.New("must be a duration such as 100ms, 15s, 1m30s, 12h or 7d, with no spaces and under 292 years")
	}
	return 24*hourPerDay + remainder, nil
}

// FormatDuration writes d without trailing zero units: 168h, 1m, 1m30s, 100ms, 0s.
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
