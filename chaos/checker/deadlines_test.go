package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// In timed, t1's deadline is called off, t2's is cancelled too late and repeated in Kafka, t3's rolls
// back, t4's fires although its writer never heard of the commit, and t5's writer dies first.
const timed = clean + `
deadline t1 d 1 3000
deadline t2 d 2 2000
deadline t3 d 3 2000
deadline t4 d 4 1900
deadline t5 d 5 2000
cancel t1 true 3005
cancel t2 false 2000
follow-on-record t2/deadline d 2 0 2000
follow-on-record t4/deadline d 4 0 2400
follow-on-record t2/deadline d 2 0 2500
follow-on-effect t2/deadline d 2 2010
follow-on-effect t4/deadline d 4 2410
`

func TestDeadlinesThatFireOnceOrAreCalledOffPass(t *testing.T) {
	v := judgeText(t, timed)
	require.Empty(t, v.Anomalies)
	require.Equal(t, deadlineCounts{Fired: 2, CalledOff: 1, TooLate: 1}, v.Deadlines)
	require.Zero(t, v.Lost)
}

func TestEachAnomalyOfDeadlinesIsFoundAndNoOther(t *testing.T) {
	const end = "follow-on-effect t4/deadline d 4 2410"
	for _, c := range []struct {
		want, old, with string
		lost            int
	}{
		{"lost deadline effect", end, "", 1},
		{"lost deadline effect", "follow-on-effect t2/deadline d 2 2010", "", 1},
		{"lost deadline delivery", "follow-on-record t4/deadline d 4 0 2400", "", 1},
		{"deadline applied twice", end, end + "\n" + end, 0},
		{"changed deadline effect", end, "follow-on-effect t4/deadline d 9 2410", 0},
		{"cancelled deadline fired", "cancel t2 false", "cancel t2 true", 0},
		{"cancelled deadline fired", end, end + "\nfollow-on-record t1/deadline d 1 0 3010", 0},
		{"cancelled deadline fired", end, end + "\nfollow-on-effect t1/deadline d 1 3010", 0},
		{"phantom deadline delivery", end, end + "\nfollow-on-record t3/deadline d 3 0 3000", 0},
		{"phantom deadline effect", end, end + "\nfollow-on-effect t5/deadline d 5 3000", 0},
		{"phantom deadline effect", end, end + "\nfollow-on-effect t9/deadline d 9 3000", 0},
		{"early deadline", "t2/deadline d 2 0 2000", "t2/deadline d 2 0 1999", 0},
		{"early deadline", "t2/deadline d 2 2010", "t2/deadline d 2 1999", 0},
		{"phantom cancel", end, end + "\ncancel t3 true 1500", 0},
		{"cancel refused early", "cancel t2 false 2000", "cancel t2 false 1999", 0},
	} {
		t.Run(c.want, func(t *testing.T) {
			v := judgeText(t, strings.Replace(timed, c.old, c.with, 1))
			require.Equal(t, []string{c.want}, slices.Collect(maps.Keys(v.Anomalies)))
			require.Equal(t, c.lost, v.Lost)
		})
	}
}

func TestADeadlineIsStillOwedUnlessACommittedCancelReturnedTrue(t *testing.T) {
	for _, with := range []string{"", "cancel t1 false 3005"} {
		require.Equal(t, 1, judgeText(t, strings.Replace(timed, "cancel t1 true 3005", with, 1)).Lost, with)
	}
}
