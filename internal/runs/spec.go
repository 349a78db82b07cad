package runs

import (
	"fmt"
	"slices"
	"strings"

	cron "github.com/netresearch/go-cron"
)

// parseSpec returns nil for a bad spec. The library's errors recommend its own options, so flawOf explains instead.
func parseSpec(spec string) cron.Schedule {
	// As in Kubernetes, either day field is enough, and a step may be as long as its range.
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom | cron.LenientSteps)
	parsed, err := parser.WithMinEveryInterval(minInterval).Parse(spec)
	if err != nil {
		return nil
	}
	return parsed
}

func hasZone(spec string) bool {
	return strings.HasPrefix(spec, "TZ=") || strings.HasPrefix(spec, "CRON_TZ=")
}

// flawOf says what is wrong with a bad spec. It finds the part at fault by parsing each alone.
func flawOf(spec string) string {
	if len(spec) > cron.MaxSpecLength {
		return fmt.Sprintf("it is longer than %d bytes", cron.MaxSpecLength)
	}
	fields := strings.Fields(spec)
	if hasZone(spec) {
		if parseSpec(fields[0]+" @daily") == nil {
			return fmt.Sprintf("%q names no time zone that this machine knows: write one such as TZ=Europe/Oslo, "+
				"and import time/tzdata where there are no zone files", fields[0])
		}
		fields = fields[1:]
	}
	switch {
	case len(fields) > 0 && fields[0] == "@every":
		return fmt.Sprintf("@every needs one duration of at least %s, in ms, s, m or h, as in @every 1h30m", minInterval)
	case len(fields) > 0 && strings.HasPrefix(fields[0], "@"):
		return "a descriptor stands alone, and is @yearly, @annually, @monthly, @weekly, @daily, @midnight, @hourly or @every with a duration"
	case len(fields) > 5:
		return fmt.Sprintf("cron has five fields, not %d, and none for seconds or years: for seconds, write a spec such as @every 30s", len(fields))
	case len(fields) < 5:
		return fmt.Sprintf("cron has five fields, not %d: minute, hour, day of the month, month and day of the week", len(fields))
	}
	return flawOfFields(fields)
}

func flawOfFields(fields []string) string {
	for i, field := range []struct{ name, values, quartz string }{
		{"minute", "0 to 59", ""},
		{"hour", "0 to 23", ""},
		{"day of the month", "1 to 31", "LW"},
		{"month", "1 to 12 or JAN to DEC", ""},
		{"day of the week", "0 to 7 or SUN to SAT", "L#"},
	} {
		alone := slices.Repeat([]string{"*"}, len(fields))
		if alone[i] = fields[i]; parseSpec("TZ=UTC "+strings.Join(alone, " ")) != nil {
			continue
		}
		if strings.ContainsAny(strings.ToUpper(fields[i]), field.quartz) {
			return fmt.Sprintf("the %s is %q, but L, W and # are not supported: "+
				"tick on every day that could be the one, and have the function return on the others", field.name, fields[i])
		}
		return fmt.Sprintf("the %s is %q: write *, a value from %s, a range a-b or a list a,b, with an optional step /n of at least 1",
			field.name, fields[i], field.values)
	}
	return "it is neither cron nor @every"
}
