package runs

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func zoneNames() []string {
	return []string{"UTC", "Europe/Oslo", "Europe/London", "America/New_York", "America/Santiago", "America/Havana",
		"Australia/Sydney", "Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll", "Asia/Kathmandu"}
}

func timetableIn(t require.TestingT, zoneName, spec string) (Timetable, *time.Location) {
	zone, err := time.LoadLocation(zoneName)
	require.NoError(t, err)
	table, err := ParseTimetable(spec, zone)
	require.NoError(t, err)
	return table, zone
}

func ticksBetween(table Timetable, from, until time.Time, layout string) (ticks []string) {
	for at := table.after(from, from.UTC()); at.Before(until); at = table.after(at, at.UTC()) {
		ticks = append(ticks, at.In(from.Location()).Format(layout))
	}
	return ticks
}

func TestADailyTickFiresOnceOnEveryDayOfTheYear(t *testing.T) {
	var days []string
	for day := range 365 {
		days = append(days, time.Date(2027, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	for _, name := range zoneNames() {
		for _, spec := range []string{"30 2 * * *", "0 2 * * *", "15 2 * * *", "45 1 * * *", "0 3 * * *", "0 0 * * *", "30 0 * * *", "30 23 * * *"} {
			table, zone := timetableIn(t, name, spec)
			start := time.Date(2027, 1, 1, 0, 0, -1, 0, zone)
			require.Equal(t, days, ticksBetween(table, start, start.AddDate(1, 0, 0), time.DateOnly), "%s in %s", spec, name)
		}
	}
}

func TestAnHourlyTickKeepsTheRepeatedHour(t *testing.T) {
	table, zone := timetableIn(t, "Europe/Oslo", "30 * * * *")
	start := time.Date(2027, 10, 31, 1, 0, 0, 0, zone)
	require.Equal(t, []string{"01:30", "02:30", "02:30", "03:30"}, ticksBetween(table, start, start.Add(4*time.Hour), "15:04"))
}

func TestADayOfTheMonthOrADayOfTheWeekIsEnough(t *testing.T) {
	table, zone := timetableIn(t, "UTC", "0 9 13 * FRI")
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, zone)
	require.Equal(t, []string{"Fri 1", "Fri 8", "Wed 13", "Fri 15"}, ticksBetween(table, start, start.AddDate(0, 0, 20), "Mon 2"))
}

func TestTheLocalZoneIsNotThatOfTheDatabasesClock(t *testing.T) {
	table, err := ParseTimetable("0 9 * * *", time.Local)
	require.NoError(t, err)
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.FixedZone("database", 7*60))
	require.Equal(t, "09:00", table.after(now, now).Local().Format("15:04"))
}

func TestABadOrImpossibleSpecIsRefused(t *testing.T) {
	for _, spec := range []string{"", "soon", "* * * *", "* * * * * *", "60 * * * *", "*/0 * * * *", "@every", "@every 0s", "@every -1s",
		"@every 1ms", "@triggered", "TZ=Mars/Olympus @daily", "TZ=UTC", "0 0 30 2 *", "0 0 31 4,6 *"} {
		_, err := ParseTimetable(spec, nil)
		require.ErrorContains(t, err, fmt.Sprintf("spec %q", spec))
	}
	_, err := ParseTimetable("TZ=Europe/Oslo @daily", time.UTC)
	require.ErrorContains(t, err, "give one")
	leap, zone := timetableIn(t, "UTC", "0 0 29 2 *")
	now := time.Date(2096, 3, 1, 0, 0, 0, 0, zone)
	require.Equal(t, 2104, leap.after(now, now).Year())
}

// firstShowing is when the clocks of zone first show wall, or would have if they had not jumped over it.
func firstShowing(wall time.Time, zone *time.Location) time.Time {
	var candidates []time.Time
	for _, days := range []int{-2, 2} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		at := wall.Add(-time.Duration(offset) * time.Second)
		if at.In(zone).Format(time.DateTime) == wall.Format(time.DateTime) {
			return at
		}
		candidates = append(candidates, at)
	}
	return candidates[0]
}

// A failure prints the seed that replays it.
func TestTheNextDailyTickIsWhenTheWallClockFirstShowsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hour, minute := rapid.IntRange(0, 23).Draw(t, "hour"), rapid.IntRange(0, 59).Draw(t, "minute")
		table, zone := timetableIn(t, rapid.SampledFrom(zoneNames()).Draw(t, "zone"), fmt.Sprintf("%d %d * * *", minute, hour))
		near := time.Date(2027, time.Month(rapid.IntRange(1, 60).Draw(t, "month")), 1, 0, 0, 0, 0, zone)
		if _, change := near.ZoneBounds(); !change.IsZero() && change.Year() < 2035 {
			near = change
		}
		now := near.Add(time.Duration(rapid.IntRange(-90_000, 9_000).Draw(t, "seconds")) * time.Second).UTC()
		var want time.Time
		for day := now.In(zone).Day() - 1; !want.After(now); day++ {
			want = firstShowing(time.Date(now.In(zone).Year(), now.In(zone).Month(), day, hour, minute, 0, 0, time.UTC), zone)
		}
		require.Equal(t, want, table.after(now, now).UTC())
	})
}

func TestAnIntervalKeepsItsPhaseThroughAnyDowntime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		interval := time.Duration(rapid.IntRange(100, 1e8).Draw(t, "interval")) * time.Millisecond
		table, _ := timetableIn(t, "UTC", "@every "+interval.String())
		last := time.Unix(1_800_000_000, 0)
		late := time.Duration(rapid.Int64Range(0, 1e16).Draw(t, "late"))
		next := table.after(last, last.Add(late)).Sub(last)
		require.Zero(t, next%interval)
		require.True(t, next > late && next <= late+interval)
		require.Equal(t, late > time.Minute || late >= interval, table.missed(last, last.Add(late)))
	})
}
