package runs

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzAnAcceptedSpecTicksForwardAndMeansTheSameOnceStored(f *testing.F) {
	for _, spec := range []string{
		"@every 100ms", "@every 1h30m", "@daily", "*/7 1-5 * JAN,jul mon-fri", "0 0 29 2 *", "0 0 31 2 *",
		"TZ=Europe/Oslo 30 2 * * *", "CRON_TZ=Australia/Lord_Howe  0 2 1 * 0", "TZ=",
	} {
		f.Add(spec, uint32(25_000_000))
	}
	f.Fuzz(func(t *testing.T, spec string, seconds uint32) {
		table, err := ParseTimetable(spec, nil)
		if err != nil {
			return
		}
		stored, err := ParseTimetable(table.spec, nil)
		require.NoError(t, err)
		require.Equal(t, table.spec, stored.spec)

		now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(seconds) * time.Second / 4)
		tick := table.after(now, now)
		require.True(t, tick.After(now), "%v follows %v", tick, now)
		require.True(t, table.after(tick, tick).After(tick))
		require.WithinDuration(t, tick, stored.after(now, now), 0)
		require.WithinDuration(t, tick, table.after(now, tick.Add(-time.Nanosecond)), 0, "a tick does not depend on when it is asked for")
	})
}
