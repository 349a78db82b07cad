package main

import (
	"go/build"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// In clean, t2 commits before t1, t3 rolls back, t4's reply is lost, t5's writer dies before its
// commit, and Kafka holds one repeat.
const clean = `
begin t1 w 2 a:11 a:12
end t1 committed 2600
begin t2 w 0 a:21 b:22
end t2 committed 1005
begin t3 w 1 a:31
end t3 rolled_back
begin t4 w 0 b:41
end t4 unknown
begin t5 w 0 b:51
row t2 a 1 1000
row t2 b 1 1000
row t1 a 2 1100
row t4 b 2 2300
record t2/0 a 21 0 1010
record t1/0 a 11 0 4000
record t1/1 a 12 0 4500
record t2/0 a 21 0 4600
record t2/1 b 22 1 1010
record t4/0 b 41 1 2400
effect t2/0 a 21 1020
effect t2/1 b 22 1020
effect t4/0 b 41 2450
effect t1/0 a 11 4700
effect t1/1 a 12 5000
step t1 1 1200
step t1 2 3500
outcome t1 succeeded
pause 150
healed 2000
`

func judgeText(t *testing.T, text string) verdict {
	t.Helper()
	h, err := readHistory(strings.NewReader(text))
	require.NoError(t, err)
	return judge(h)
}

func TestACleanHistoryPasses(t *testing.T) {
	v := judgeText(t, clean)
	require.Empty(t, v.Anomalies)
	require.Equal(t, map[outcome]int{committed: 2, rolledBack: 1, unknown: 2}, v.Transactions)
	require.Equal(t, []int{1, 5, 1, 1}, []int{v.UnknownCommitted, v.Events, v.Runs, v.Repeats})
}

func TestOnlyEventsBetweenTheFirstFaultAndTheLastCountAsAmidFaults(t *testing.T) {
	// t2 commits too early, and the second event of t1 is applied too late.
	require.Equal(t, 2, judgeText(t, clean+"struck 1050\nhealed 4800").AmidFaults)
}

func TestEachAnomalyIsFoundAndNoOther(t *testing.T) {
	const end = "healed 2000"
	for _, c := range []struct{ want, old, with string }{
		{"lost delivery", "record t1/1 a 12 0 4500", ""},
		{"lost delivery", "record t4/0 b 41 1 2400", ""},
		{"lost effect", "effect t1/0 a 11 4700", ""},
		{"lost commit", end, "begin t6 w 0 a:61\nend t6 committed 1500"},
		{"false rollback", "end t4 unknown", "end t4 rolled_back"},
		{"torn transaction", "row t2 b 1 1000", ""},
		{"phantom delivery", end, "record t3/0 a 31 0 5000"},
		{"phantom delivery", end, "record t5/0 b 51 1 5000"},
		{"phantom effect", end, "effect t9/0 a 91 5000"},
		{"changed delivery", "record t2/0 a 21 0 4600", "record t2/0 a 99 0 4600"},
		{"changed effect", "effect t4/0 b 41", "effect t4/0 a 41"},
		{"delivery out of order", "record t2/0 a 21 0 1010", ""},
		{"delivery out of order", "record t4/0 b 41 1", "record t4/0 b 41 2"},
		{"effect out of order", "effect t1/0 a 11 4700\neffect t1/1 a 12 5000", "effect t1/1 a 12 4700\neffect t1/0 a 11 5000"},
		{"applied twice", end, "effect t2/0 a 21 5000"},
		{"lost run", "step t1 2 3500", ""},
		{"run step done twice", end, "step t1 2 5000"},
		{"run out of order", "step t1 1 1200\nstep t1 2 3500", "step t1 2 1200\nstep t1 1 3500"},
		{"run did not succeed", "outcome t1 succeeded", "outcome t1 failed"},
		{"run did not succeed", "outcome t1 succeeded", ""},
		{"version taken twice", end, "begin t6 w 0\nrow t6 a 2 1500"},
		{"phantom run", end, "outcome t3 succeeded"},
		{"phantom run", end, "step t3 1 5000"},
		{"no progress", end, "healed 2300"},
		{"no progress", "begin t5 w", "begin t5 stuck"},
		{"no progress", clean, ""},
	} {
		t.Run(c.want, func(t *testing.T) {
			v := judgeText(t, strings.Replace(clean, c.old, c.with, 1))
			require.Equal(t, []string{c.want}, slices.Collect(maps.Keys(v.Anomalies)))
		})
	}
}

// In attended, an operator skips the second of four events. The handler publishes f1 and f2, and Kafka holds f1 twice.
const attended = `
begin t1 w 0 a:10 a:11 a:12 a:13
end t1 committed 1000
row t1 a 1 1000
record t1/0 a 10 0 1010
record t1/1 a 11 0 1020
record t1/2 a 12 0 1030
record t1/3 a 13 0 1040
skipped t1/1 2000
effect t1/0 a 10 1100
effect t1/2 a 12 2100
effect t1/3 a 13 2200
follow-on f1 a 10 1100
follow-on f2 a 12 2100
follow-on-record f1 a 10 3 1200
follow-on-record f2 a 12 3 2200
follow-on-record f1 a 10 3 2300
follow-on-effect f1 a 10 1300
follow-on-effect f2 a 12 2400
`

func TestSkipsAndFollowOnEventsPass(t *testing.T) {
	v := judgeText(t, attended)
	require.Empty(t, v.Anomalies)
	require.Equal(t, []int{4, 1, 2, 1, 0}, []int{v.Events, v.Skipped, v.FollowOns, v.Repeats, v.Lost})
	require.Equal(t, []backlog{{1, 0, 3}, {2, 0, 0}}, v.Backlog)
}

func TestEachAnomalyOfSkipsAndFollowOnEventsIsFoundAndNoOther(t *testing.T) {
	const end = "follow-on-effect f2 a 12 2400"
	for _, c := range []struct {
		want, old, with string
		lost            int
	}{
		{"lost effect", "skipped t1/1 2000", "", 1},
		{"lost effect", "effect t1/2 a 12 2100", "", 1},
		{"lost delivery", "record t1/1 a 11 0 1020", "", 1},
		{"skipped event applied", "effect t1/2", "effect t1/1 a 11 2050\neffect t1/2", 0},
		{"effect out of order", "effect t1/0 a 10 1100\neffect t1/2 a 12 2100", "effect t1/2 a 12 1100\neffect t1/0 a 10 2100", 0},
		{"phantom skip", end, end + "\nskipped t9/0 2000", 0},
		{"lost follow-on delivery", "follow-on-record f2 a 12 3 2200", "", 1},
		{"lost follow-on effect", end, "", 1},
		{"phantom follow-on delivery", end, end + "\nfollow-on-record f3 a 11 3 2500", 0},
		{"phantom follow-on effect", end, end + "\nfollow-on-effect f3 a 11 2500", 0},
		{"changed follow-on delivery", "follow-on-record f2 a 12", "follow-on-record f2 a 99", 0},
		{"changed follow-on effect", "follow-on-effect f2 a 12", "follow-on-effect f2 a 99", 0},
		{"follow-on delivery out of order", "follow-on-record f1 a 10 3 1200", "", 0},
		{"follow-on effect out of order", "follow-on-effect f1 a 10 1300\n" + end, end + "\nfollow-on-effect f1 a 10 2500", 0},
		{"follow-on applied twice", end, end + "\n" + end, 0},
	} {
		t.Run(c.want, func(t *testing.T) {
			v := judgeText(t, strings.Replace(attended, c.old, c.with, 1))
			require.Equal(t, []string{c.want}, slices.Collect(maps.Keys(v.Anomalies)))
			require.Equal(t, c.lost, v.Lost)
		})
	}
}

func TestRecoveryIsThatOfTheSlowestQueue(t *testing.T) {
	require.Equal(t, []recovery{{Write: 600, Forward: 2000, Consume: 700, Run: 1350}}, judgeText(t, clean).Recoveries)
	require.EqualValues(t, noneWaiting, judgeText(t, clean+"healed 3600").Recoveries[1].Run)
}

func TestALossCountsOnceWhereverItIsMissed(t *testing.T) {
	const record, effect = "record t1/1 a 12 0 4500", "effect t1/1 a 12 5000"
	for _, spoil := range [][]string{
		{record, ""}, {effect, ""}, {record, "", effect, ""}, {"step t1 2 3500", ""},
		{"healed", "begin t6 w 0 a:61\nend t6 committed 1500\nhealed"},
	} {
		require.Equal(t, 1, judgeText(t, strings.NewReplacer(spoil...).Replace(clean)).Lost, spoil)
	}
}

func TestTheBacklogRisesAndDrains(t *testing.T) {
	require.Equal(t, []backlog{{1, 2, 2}, {2, 2, 2}, {3, 2, 2}, {4, 0, 1}, {5, 0, 0}}, judgeText(t, clean).Backlog)
}

func TestADamagedHistoryIsRefused(t *testing.T) {
	for _, line := range []string{
		"bogus", "end t9 committed", "end t1 maybe", "end t1 committed", "begin t1 w 0", "begin t9 w 0 a", "effect t1/0 a", "row t1 a x 1",
		"skipped t1/0", "follow-on f1 a", "follow-on-record f1 a 1 1000", "deadline t9 d 1 1000", "deadline t1 d 1", "cancel t1 true 1000",
	} {
		_, err := readHistory(strings.NewReader("begin t1 w 0 a:1\n" + line))
		require.ErrorContains(t, err, "line 2", line)
	}
}

func TestTheCheckerImportsOnlyTheStandardLibrary(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	for _, path := range pkg.Imports {
		require.NotContains(t, path, ".")
	}
}
