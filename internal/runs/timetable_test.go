package runs

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	runstore "github.com/millrace/millrace/internal/store/runs"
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

func TestASpecFromKubernetesMeansWhatItDoesThere(t *testing.T) {
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC) // a Friday
	for spec, want := range map[string]string{
		"0 */24 * * *":        "Jan 2 00:00, Jan 3 00:00",
		"*/60 * * * *":        "Jan 1 01:00, Jan 1 02:00",
		"*/90 * * * *":        "Jan 1 01:00, Jan 1 02:00",
		"30/30 * * * *":       "Jan 1 00:30, Jan 1 01:30",
		"0 9-10/2 * * *":      "Jan 1 09:00, Jan 2 09:00",
		"0 0 */31 * *":        "Feb 1 00:00, Mar 1 00:00",
		"0 0 2 */12 *":        "Jan 2 00:00, Jan 2 00:00",
		"0 0 * * 6/2":         "Jan 2 00:00, Jan 9 00:00",
		"0 0 * * */7":         "Jan 3 00:00, Jan 10 00:00",
		"0 0 ? * wed,THU":     "Jan 6 00:00, Jan 7 00:00",
		"0 0 5 Jul-aug ?":     "Jul 5 00:00, Aug 5 00:00",
		"0 0 */10 * MON":      "Jan 4 00:00, Jan 11 00:00",
		"@midnight":           "Jan 2 00:00, Jan 3 00:00",
		"CRON_TZ=UTC @weekly": "Jan 3 00:00, Jan 10 00:00",
	} {
		table, err := ParseTimetable(spec, nil)
		require.NoError(t, err)
		first := table.after(start, start)
		require.Equal(t, want, first.Format("Jan 2 15:04, ")+table.after(first, first).Format("Jan 2 15:04"), spec)
	}
}

func TestTheRefusalOfASpecNamesThePartAtFaultAndNoOptionOfTheLibrary(t *testing.T) {
	for spec, want := range map[string]string{
		"0 0 L * *":              `day of the month is "L", but L, W and # are not supported`,
		"0 0 15w * *":            `day of the month is "15w", but L`,
		"0 0 * JUL FRI#3":        `day of the week is "FRI#3", but L`,
		"TZ=UTC 0 0 * * 5L":      `day of the week is "5L", but L`,
		"H * * * *":              `minute is "H": write`,
		"0 24 * * WED":           `hour is "24": write *, a value from 0 to 23`,
		"0 0 * JULY *":           `month is "JULY": write`,
		"0 0 12 * * ?":           "five fields, not 6",
		"":                       "five fields, not 0",
		"@reboot":                "@hourly",
		"@every 1d":              "at least 100ms",
		"TZ=Mars/Olympus @daily": "names no time zone",
	} {
		_, err := ParseTimetable(spec, nil)
		require.ErrorContains(t, err, want)
		require.NotRegexp(t, `option\b|Dom|Dow`, err.Error())
	}
}

func TestOnlyATickThatHidesAnotherIsBroughtBackAndNeverToTheLastOneFired(t *testing.T) {
	monday := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	const day, stays = 24 * time.Hour, time.Duration(-1)
	for name, c := range map[string]struct {
		spec                  string
		now, last, next, want time.Duration
	}{
		"an interval after a jump":          {"@every 10s", time.Second, day, day + 10*time.Second, 10 * time.Second},
		"an hourly tick after a jump":       {"@hourly", time.Minute, day, day + time.Hour, time.Hour},
		"a daily tick that was skipped":     {"@daily", time.Hour, 0, 2 * day, day},
		"a daily tick that fired early":     {"@daily", time.Hour, day, 2 * day, stays},
		"a daily tick after a week's jump":  {"@daily", time.Hour, day, 8 * day, 2 * day},
		"a daily tick after a step back":    {"@daily", -time.Hour, 0, day, stays},
		"a long interval after a step back": {"@every 24h", -time.Hour, 0, day, stays},
		"an interval after a small step":    {"@every 1s", -30 * time.Second, 0, time.Second, stays},
		"a peer with other zone rules":      {"@daily", -time.Hour / 2, -time.Hour, day - time.Hour, stays},
		"an ordinary wait":                  {"@yearly", 0, -3 * day, 362 * day, stays},
		"a tick put off for ever":           {"@hourly", 0, 0, 200 * 365 * day, stays},
	} {
		table, _ := timetableIn(t, "UTC", c.spec)
		row := runstore.Schedule{Now: monday.Add(c.now), LastTickAt: monday.Add(c.last), NextAt: monday.Add(c.next)}
		_, moved := table.broughtBack(row, row.NextAt.Add(-time.Second))
		require.False(t, moved, "%s, if it is the database's clock that is slow", name)
		got, moved := table.broughtBack(row, row.Now)
		if require.Equal(t, c.want != stays, moved, name); moved {
			require.Equal(t, c.want, got.Sub(monday), name)
		}
	}
}
