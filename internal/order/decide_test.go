package order

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func stampAt(position int64) Stamp {
	return Stamp{Aggregate: Aggregate{Outbox: "ab", Lane: 1}, Position: position, Previous: position - 1, Time: 100 + position}
}

func TestEachEventGetsTheVerdictOfItsPlace(t *testing.T) {
	at := func(position int64, change func(*Event)) Event {
		e := Event{Kind: Stamped, Stamp: stampAt(position)}
		if change != nil {
			change(&e)
		}
		return e
	}
	repeat, replayed := func(e *Event) { e.Repeat = true }, func(e *Event) { e.Replayed = true }
	newLane := func(e *Event) { e.Lane, e.Time = 2, 500 }
	atFive := Marks{Reached(stampAt(5))}
	for name, c := range map[string]struct {
		marks   Marks
		event   Event
		rules   Rules
		verdict Verdict
		reached int64
	}{
		"next":                                    {atFive, at(6, nil), Rules{}, Apply, 6},
		"next after the producer's skip":          {atFive, at(8, func(e *Event) { e.Previous = 5 }), Rules{}, Apply, 8},
		"next after a skip that arrived":          {atFive, at(6, func(e *Event) { e.Previous = 4 }), Rules{}, Apply, 6},
		"a repeat":                                {atFive, at(4, repeat), Rules{}, Drop, 5},
		"a repeat that is next":                   {atFive, at(6, repeat), Rules{}, Drop, 6},
		"a repeat that may be waiting":            {atFive, at(8, repeat), Rules{}, Drop, 5},
		"a repeat with no mark":                   {nil, at(4, repeat), Rules{}, Drop, 0},
		"a repeat with no mark after a loss":      {nil, at(4, repeat), Rules{Strict: true}, Drop, 4},
		"the first seen":                          {nil, at(9, nil), Rules{}, Apply, 9},
		"the first seen after a loss":             {nil, at(9, nil), Rules{Strict: true}, Wait, 0},
		"the first of another outbox":             {atFive, at(9, func(e *Event) { e.Outbox = "cd" }), Rules{}, Apply, 9},
		"the start of a new lane":                 {atFive, at(1, newLane), Rules{}, Apply, 1},
		"ahead in a new lane":                     {atFive, at(2, newLane), Rules{}, Wait, 0},
		"of an earlier lane":                      {atFive, at(1, func(e *Event) { e.Lane = 0 }), Rules{}, SetAside, 0},
		"of a restored producer":                  {atFive, at(3, func(e *Event) { e.Time = 500 }), Rules{}, Apply, 3},
		"ahead":                                   {atFive, at(7, nil), Rules{}, Wait, 5},
		"ahead, with gaps allowed":                {atFive, at(7, nil), Rules{AllowGaps: true}, Apply, 7},
		"behind":                                  {atFive, at(4, nil), Rules{}, SetAside, 5},
		"behind, with gaps allowed":               {atFive, at(4, nil), Rules{AllowGaps: true}, Discard, 5},
		"an old replay":                           {atFive, at(4, replayed), Rules{Since: 200}, PassOver, 5},
		"an old replay with no mark":              {nil, at(4, replayed), Rules{Since: 200}, PassOver, 0},
		"an old replay that is missing":           {atFive, at(6, replayed), Rules{Since: 200}, Apply, 6},
		"a replay from before the consumer":       {atFive, at(4, replayed), Rules{Began: 200}, PassOver, 5},
		"a copied position that is behind":        {atFive, Event{Kind: Numbered, Stamp: stampAt(2)}, Rules{}, Apply, 5},
		"an old replay with no key":               {nil, Event{Stamp: Stamp{Time: 100, Replayed: true}}, Rules{Since: 200}, PassOver, 0},
		"a young replay with no key":              {nil, Event{Stamp: Stamp{Time: -300, Replayed: true}}, Rules{Since: 200}, Apply, 0},
		"behind, with a time that proves nothing": {atFive, at(3, func(e *Event) { e.Time = -500 }), Rules{}, SetAside, 5},
		"a new lane after a fast clock":           {atFive, at(1, func(e *Event) { e.Lane = 2 }), Rules{}, Apply, 1},
		"a stranger's":                            {atFive, Event{Stamp: stampAt(0)}, Rules{}, Apply, 5},
		"an older forwarder's":                    {atFive, Event{Kind: Numbered, Stamp: stampAt(6)}, Rules{}, Apply, 0},
	} {
		verdict, marks := Decide(c.marks, c.event, c.rules)
		assert.Equal(t, c.verdict, verdict, name)
		assert.Equal(t, c.reached, marks.Of(c.event.Aggregate).Position, name)
		stored, err := ParseMarks(marks.String())
		require.NoError(t, err)
		assert.ElementsMatch(t, marks, stored, name)
		if !NeedsRules(c.marks, c.event) {
			without, _ := Decide(c.marks, c.event, Rules{AllowGaps: c.rules.AllowGaps})
			assert.Equal(t, verdict, without, name)
		}
	}
}

func TestAReplayFromBeforeTheStartLeadsUpToTheEventsAfterIt(t *testing.T) {
	var marks Marks
	var verdicts []Verdict
	for _, position := range []int64{4, 1, 2, 3} {
		e := Event{Kind: Stamped, Stamp: stampAt(position)}
		e.Replayed = position < 4
		var verdict Verdict
		verdict, marks = Decide(marks, e, Rules{Strict: true, Since: stampAt(3).Time})
		verdicts = append(verdicts, verdict)
	}
	require.Equal(t, []Verdict{Wait, PassOver, PassOver, Apply}, verdicts)
	require.True(t, marks[0].GapClosed())
}

func TestAnEventThatWaitedThroughItsProducersRestoreIsLate(t *testing.T) {
	after := func(position int64) Stamp {
		s := stampAt(position)
		s.Time += 100
		return s
	}
	verdicts, mark := Release(Reached(stampAt(4)), []Stamp{stampAt(5), after(5), stampAt(6), after(7), stampAt(8)}, 0)
	require.Equal(t, []Verdict{Apply, Apply, SetAside, Wait, SetAside}, verdicts)
	require.EqualValues(t, 6, mark.Awaited)

	_, marks := Decide(Marks{mark}, Event{Kind: Stamped, Stamp: stampAt(6), Repeat: true}, Rules{})
	require.Equal(t, after(5).Time, marks[0].Time)
}

func TestAStampThatWasCopiedOrChangedIsNone(t *testing.T) {
	want := stampAt(7)
	want.Replayed = true
	header := want.Encode("loans", "ann", "1")
	got, valid := Parse(header, "loans", "ann", "1")
	require.True(t, valid)
	require.Equal(t, want, got)
	for _, other := range [][4]string{
		{header, "other", "ann", "1"}, {header, "loans", "bob", "1"}, {header, "loans", "ann", "2"},
		{strings.Replace(header, ".7.", ".8.", 1), "loans", "ann", "1"}, {"", "loans", "ann", "1"},
	} {
		_, valid := Parse(other[0], other[1], other[2], other[3])
		assert.False(t, valid, other)
	}
}

func TestRepeatsDoNotBringBackWhatAResetPassedOver(t *testing.T) {
	var marks Marks
	var verdicts []Verdict
	for position := int64(1); position <= 4; position++ {
		e := Event{Kind: Stamped, Stamp: stampAt(position), Repeat: position <= 2}
		e.Replayed = true
		var verdict Verdict
		verdict, marks = Decide(marks, e, Rules{Strict: true, Since: stampAt(4).Time})
		verdicts = append(verdicts, verdict)
	}
	require.Equal(t, []Verdict{Drop, Drop, PassOver, Apply}, verdicts)
}
