package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// deadlineSuffix makes a deadline's id from its transaction's.
const deadlineSuffix = "/deadline"

// A deadline is a delayed event that a transaction tried to set.
type deadline struct {
	event
	due     int64
	cancels []cancel // those that committed
}

type cancel struct {
	won bool
	at  int64 // when it had its answer
}

// deadlineCounts are of committed deadlines.
type deadlineCounts struct {
	Fired, CalledOff int
	TooLate          int // cancels that reported false
}

func (h *history) setDeadline(fields string) error {
	t, rest, err := h.named(fields)
	if err != nil {
		return err
	}
	d := &deadline{event: event{id: t.id + deadlineSuffix, transaction: t}}
	h.deadlines[d.id] = d
	_, err = fmt.Sscanln(rest, &d.key, &d.digest, &d.due)
	return err
}

func (h *history) cancelDeadline(fields string) error {
	id, rest, _ := strings.Cut(fields, " ")
	d := h.deadlines[id+deadlineSuffix]
	if d == nil {
		return fmt.Errorf("transaction %q set no deadline", id)
	}
	var c cancel
	_, err := fmt.Sscanln(rest, &c.won, &c.at)
	d.cancels = append(d.cancels, c)
	return err
}

// splitDeadlines tells deadlines from the follow-on events whose topic they share.
func splitDeadlines(seen []sighting) (deadlines, others []sighting) {
	for _, s := range seen {
		if strings.HasSuffix(s.id, deadlineSuffix) {
			deadlines = append(deadlines, s)
		} else {
			others = append(others, s)
		}
	}
	return deadlines, others
}

// checkDeadlines holds each deadline to "once, or called off", and never early.
func (v *verdict) checkDeadlines(h *history, records, effects []sighting) {
	const prefix = "deadline "
	// Each has a queue to itself: one that commits late may rightly follow one that is due later.
	owed, calledOff := map[string][]*event{}, map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(h.deadlines)) {
		d := h.deadlines[id]
		switch calledOff[id] = v.checkCancels(d); {
		case calledOff[id]:
			v.Deadlines.CalledOff++
		case d.transaction.happened():
			owed[id] = []*event{&d.event}
		}
	}
	for _, s := range slices.Concat(records, effects) {
		if calledOff[s.id] {
			v.flag("cancelled deadline fired", "%s", s.id)
		} else if d := h.deadlines[s.id]; d != nil && s.at < d.due {
			v.flag("early deadline", "%s came %d ms before its time", s.id, d.due-s.at)
		}
	}
	flagged := func(s sighting) bool { return calledOff[s.id] }
	delivered := v.checkDeliveries(owed, slices.DeleteFunc(records, flagged), prefix)
	applied := v.checkEffects(owed, slices.DeleteFunc(effects, flagged), prefix)
	v.Deadlines.Fired = countInBoth(delivered, applied)
	v.Lost += len(owed) - v.Deadlines.Fired
}

// checkCancels reports whether a committed cancel returned true. Writers cancel once, after the deadline's commit.
func (v *verdict) checkCancels(d *deadline) (calledOff bool) {
	for _, c := range d.cancels {
		switch {
		case c.won && !d.transaction.happened():
			v.flag("phantom cancel", "%s was never committed", d.id)
		case c.won:
			calledOff = true
		case c.at < d.due:
			v.flag("cancel refused early", "%s had %d ms to go", d.id, d.due-c.at)
		default:
			v.Deadlines.TooLate++
		}
	}
	return calledOff
}
