package runs

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

const (
	minInterval = 100 * time.Millisecond
	everyHour   = 1<<24 - 1
	// searchYears spans the longest gap between two 29ths of February.
	searchYears = 9
)

// Timetable says when a schedule ticks: by cron, or at a fixed interval.
type Timetable struct {
	spec     string
	cron     *cron.SpecSchedule
	interval time.Duration
}

// ParseTimetable reads five-field cron, a descriptor such as @daily, or @every. Without a zone,
// here or as the spec's TZ= prefix, it is in UTC, on which replicas agree.
func ParseTimetable(spec string, zone *time.Location) (Timetable, error) {
	t := Timetable{spec: strings.Join(strings.Fields(spec), " ")}
	switch parsed := parseSpec(t.spec).(type) {
	case cron.ConstantDelaySchedule:
		t.interval = parsed.Delay.Round(time.Millisecond)
		return t, nil
	case *cron.SpecSchedule:
		t.cron = parsed
	default:
		return t, fmt.Errorf("bad spec %q: %s", spec, flawOf(t.spec))
	}
	if !hasZone(t.spec) {
		t.cron.Location = cmp.Or(zone, time.UTC)
		t.spec = "TZ=" + t.cron.Location.String() + " " + t.spec
	} else if zone != nil {
		return t, fmt.Errorf("the spec %q has a time zone, and so has an option: give one", spec)
	}
	t.cron.MaxSearchYears = searchYears
	if t.cron.Next(time.Now()).IsZero() {
		return t, fmt.Errorf("the spec %q can never fire", spec)
	}
	return t, nil
}

// after returns the first tick later than now. An interval keeps the phase of the tick last.
func (t Timetable) after(last, now time.Time) time.Time {
	if t.cron == nil {
		next := last.Add(now.Sub(last).Truncate(t.interval))
		if next.After(now) { // last is still to come
			return next
		}
		return next.Add(t.interval)
	}
	next := t.cron.Next(now.In(t.cron.Location)) // the library reads time.Local as the zone of its argument
	// When clocks go back, only a schedule of every hour wants the repeated one.
	for t.cron.Hour&everyHour != everyHour && isRepeatedTime(next.In(t.cron.Location)) {
		next = t.cron.Next(next)
	}
	return next
}

// isRepeatedTime reports whether the wall clock has shown t once before.
func isRepeatedTime(t time.Time) bool {
	change, _ := t.ZoneBounds()
	_, before := change.Add(-time.Second).Zone()
	_, after := t.Zone()
	return !change.IsZero() && t.Sub(change) < time.Duration(before-after)*time.Second
}

// missed reports whether a tick is too late to count as on time.
func (t Timetable) missed(tick, now time.Time) bool {
	return now.Sub(tick) > time.Minute || !t.after(tick, tick).After(now)
}
