package order_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// fate is what became of an event on the consumer.
type fate string

const (
	unseen  fate = ""
	waiting fate = "waiting"
	late    fate = "late"
	parked  fate = "parked"
	skipped fate = "skipped"
)

// A committed event is one that the producer's database has, or had before a restore.
type committed struct {
	id, key string
	// withdrawn events were skipped by the producer's operator, and undone ones lost in its restore.
	withdrawn, undone bool
	// passable means that later events may go before it: an operator accepted that, or it
	// has the position of an undone event, which the consumer may have taken for it.
	passable bool
}

// history is all that the judge knows.
type history struct {
	events  []*committed // in the order of their commits
	effects map[string][]string
	listed  map[string]fate
	// replayed says that the consumer has been given all that the producer holds, and handles all of it.
	replayed bool
}

// judge returns what is wrong with a history.
func judge(h history) (faults []string) {
	flag := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	rank := func(id string) int { return slices.IndexFunc(h.events, func(e *committed) bool { return e.id == id }) }
	newest := map[string]int{}
	for key, ids := range h.effects {
		newest[key] = -1
		for i, id := range ids {
			switch at := rank(id); {
			case at < 0 || h.events[at].key != key || h.events[at].withdrawn:
				flag("%s was never sent", id)
			case slices.Contains(ids[:i], id):
				flag("%s was applied twice", id)
			case at < newest[key]:
				flag("%s was applied after a later event", id)
			case h.listed[id] != unseen:
				flag("%s was applied, and is %s too", id, h.listed[id])
			}
			newest[key] = max(newest[key], rank(id))
		}
	}
	for at, e := range h.events {
		switch fate := h.listed[e.id]; {
		case e.withdrawn || e.undone || fate == skipped || slices.Contains(h.effects[e.key], e.id):
		case !e.passable && (at < newest[e.key] || fate == late):
			flag("%s was passed with nobody's word", e.id)
		case h.replayed && fate != late:
			flag("%s is neither applied nor late after a replay", e.id)
		}
	}
	return faults
}

func TestTheJudgeFindsEachKindOfFault(t *testing.T) {
	for want, c := range map[string]struct {
		applied  []string
		second   committed
		listed   map[string]fate
		replayed bool
	}{
		"[]":                                             {applied: []string{"1"}, listed: map[string]fate{"3": waiting}},
		"[4 was never sent]":                             {applied: []string{"1", "4"}},
		"[2 was never sent]":                             {applied: []string{"1", "2"}, second: committed{withdrawn: true}},
		"[1 was applied twice]":                          {applied: []string{"1", "1"}},
		"[2 was applied after a later event]":            {applied: []string{"1", "3", "2"}, second: committed{passable: true}},
		"[1 was applied, and is skipped too]":            {applied: []string{"1"}, listed: map[string]fate{"1": skipped}},
		"[2 was passed with nobody's word]":              {applied: []string{"1", "3"}},
		"[3 was passed with nobody's word]":              {applied: []string{"1"}, listed: map[string]fate{"3": late}},
		"[2 is neither applied nor late after a replay]": {applied: []string{"1", "3"}, second: committed{passable: true}, replayed: true},
		"[3 is neither applied nor late after a replay]": {applied: []string{"1", "2"}, listed: map[string]fate{"3": waiting}, replayed: true},
	} {
		c.second.id, c.second.key = "2", "a"
		events := []*committed{{id: "1", key: "a"}, &c.second, {id: "3", key: "a"}}
		assert.Equal(t, want, fmt.Sprint(judge(history{events, map[string][]string{"a": c.applied}, c.listed, c.replayed})))
	}
}
