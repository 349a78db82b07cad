package order

import (
	"cmp"
	"slices"
)

// Event is what the check knows of a delivery.
type Event struct {
	Kind Kind
	// Stamp is that of a Stamped event. A Numbered one has only its Position, and a replay with no key its Time.
	Stamp
	// Repeat says that the inbox knows its id. Nothing else ever proves a repeat.
	Repeat bool
}

// Kind is what a record tells of its place.
type Kind int

// The kinds. A Numbered record has a position that nothing vouches for, as from Debezium or an older forwarder.
const (
	Unplaced Kind = iota
	Numbered
	Stamped
)

// Rules are a subscription's.
type Rules struct {
	AllowGaps bool
	// Strict means that an aggregate with no mark may have lost its first events.
	Strict bool
	// A replayed event from before Since is older than the consumer's start, or than its memory.
	Since int64
	// Began is when the subscription first ran. An older event may have left the topic before that.
	Began int64
}

// Verdict is what becomes of an event.
type Verdict int

// The verdicts.
const (
	Apply    Verdict = iota
	Drop             // a repeat
	PassOver         // a replay that is not for this consumer
	Wait             // for missing events before it
	SetAside         // it is late, and an operator decides
	Discard          // it is late, and the handler allows gaps
)

// NeedsRules is false if no rule but AllowGaps makes a difference to e, which spares reading them.
func NeedsRules(ms Marks, e Event) bool {
	return e.Replayed || e.Kind == Stamped && ms.Of(e.Aggregate).Position == 0 && (e.Previous > 0 || e.Repeat)
}

// Decide returns e's verdict, and its key's marks after it.
func Decide(ms Marks, e Event, rules Rules) (Verdict, Marks) {
	switch {
	case e.Kind == Stamped:
		return decideStamped(ms, e, rules)
	case e.Repeat:
		return Drop, ms
	case e.Replayed && e.published() < rules.Since:
		return PassOver, ms
	case e.Kind == Numbered: // it has a position, which would otherwise look missing
		return Apply, slices.DeleteFunc(slices.Clone(ms), func(m Mark) bool { return m.Awaited == 0 && m.Position < e.Position })
	}
	return Apply, ms
}

func decideStamped(ms Marks, e Event, rules Rules) (Verdict, Marks) {
	m := ms.Of(e.Aggregate)
	place := placeOf(ms, m, e.Stamp, rules)
	reached := Reached(e.Stamp)
	reached.Awaited, reached.Time = m.Awaited, max(m.Time, e.Numbered()) // a repeat may be from before a restore
	// Whatever lies beyond an event that the consumer has applied is new to it, however old.
	provedNew := m.Position > 0 && !m.PassedOver && e.Position > m.Position
	switch {
	case e.Repeat || e.Replayed && e.published() < rules.Since && !provedNew:
		verdict := PassOver
		if e.Repeat {
			verdict = Drop
		}
		reached.PassedOver = !e.Repeat || m.Position == 0 || m.PassedOver // a reset may have passed over what follows a repeat
		// An event that needs no handling also shows where an aggregate stands, unless it may be one that waits.
		if place == next || place == ahead && m.Position == 0 && (m.Awaited == 0 || e.Position <= m.Awaited) {
			ms = ms.With(reached)
		}
		return verdict, ms
	case place == behind && e.Replayed && e.published() < rules.Began && !rules.Strict:
		return PassOver, ms
	case place == behind && rules.AllowGaps:
		return Discard, ms
	case place == behind:
		return SetAside, ms
	case place == ahead && (!rules.AllowGaps || m.Awaited > 0): // Release sorts it among those that wait
		if m.Awaited == 0 || e.Previous < m.Awaited {
			m.Awaited = e.Previous
		}
		return Wait, ms.With(m)
	}
	return Apply, ms.With(reached)
}

// place is where an event lies from its aggregate's mark.
type place int

const (
	next     place = iota
	first          // of those that the consumer sees, with no reason to think that any was lost
	restored       // its position was reached, but it is newer: its producer went back in time
	ahead
	behind
)

func placeOf(ms Marks, m Mark, s Stamp, rules Rules) place {
	if m.Position == 0 && m.Awaited == 0 {
		if otherLane, seen := ms.From(s.Outbox); seen && otherLane.Time > s.Numbered() && (s.Previous > 0 || s.Lane < otherLane.Lane) {
			return behind
		} else if !seen && !rules.Strict {
			return first
		}
	}
	switch {
	case s.Previous > m.Position:
		return ahead
	case s.Position > m.Position:
		return next
	case s.Numbered() > m.Time:
		return restored
	}
	return behind
}

// Release walks an aggregate's waiting events, which are sorted by position, and crosses up to that many gaps.
// Each gets Apply or Wait, or SetAside if a later event has gone before it. That includes one whose position is
// still to come, if its producer has since been restored to before it.
func Release(m Mark, waiting []Stamp, gaps int) ([]Verdict, Mark) {
	verdicts := make([]Verdict, len(waiting))
	m.Awaited = 0
	for i, s := range waiting {
		switch {
		case s.Time < m.Time || s.Time == m.Time && s.Position <= m.Position:
			verdicts[i] = SetAside
		case m.Awaited > 0 || s.Previous > m.Position && gaps == 0:
			verdicts[i], m.Awaited = Wait, cmp.Or(m.Awaited, s.Previous)
		default:
			if s.Previous > m.Position {
				gaps--
			}
			verdicts[i], m.Position, m.Time, m.PassedOver = Apply, s.Position, s.Time, false
		}
	}
	return verdicts, m
}
