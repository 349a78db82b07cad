package order

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Mark is how far a consumer has let one aggregate's events in, to be applied or to queue in order.
type Mark struct {
	Aggregate
	// Position is that of the last event, and Time the latest of any. They are 0 before the first.
	Position, Time int64
	// Awaited is the position that the first waiting event follows, or 0 if none waits.
	Awaited int64
	// PassedOver says that no event of the aggregate was applied since the mark began.
	PassedOver bool
}

// Reached is the mark of a consumer that has let in the event of s, and has none waiting.
func Reached(s Stamp) Mark {
	return Mark{Aggregate: s.Aggregate, Position: s.Position, Time: s.Numbered()}
}

// GapClosed reports whether a waiting event may now go on.
func (m Mark) GapClosed() bool { return m.Awaited > 0 && m.Position >= m.Awaited }

// Marks are those of one key. There are several if several outboxes publish it.
type Marks []Mark

// Of returns an aggregate's mark, which is blank if it has none.
func (ms Marks) Of(a Aggregate) Mark {
	if i := slices.IndexFunc(ms, func(m Mark) bool { return m.Aggregate == a }); i >= 0 {
		return ms[i]
	}
	return Mark{Aggregate: a}
}

// From returns a mark that an event of that outbox has reached, in whichever lane.
func (ms Marks) From(outbox string) (m Mark, seen bool) {
	if i := slices.IndexFunc(ms, func(m Mark) bool { return m.Outbox == outbox && m.Position > 0 }); i >= 0 {
		return ms[i], true
	}
	return m, false
}

// With returns ms with m in its place. It drops the marks of the lanes that m's has followed.
func (ms Marks) With(m Mark) Marks {
	return append(slices.DeleteFunc(slices.Clone(ms), func(old Mark) bool {
		return old.Aggregate == m.Aggregate || old.Outbox == m.Outbox && old.Awaited == 0 && old.Time < m.Time
	}), m)
}

// Waiting reports whether any event of the key waits.
func (ms Marks) Waiting() bool {
	return slices.ContainsFunc(ms, func(m Mark) bool { return m.Awaited > 0 })
}

// String is the form in which marks are stored.
func (ms Marks) String() string {
	text := make([]byte, 0, 128) // on the stack
	for i, m := range ms {
		if i > 0 {
			text = append(text, ' ')
		}
		text = appendFields(text, m.Outbox, m.PassedOver, m.Lane, m.Position, m.Awaited, m.Time)
	}
	return string(text)
}

// ParseMarks reads what String wrote.
func ParseMarks(text string) (ms Marks, err error) {
	for field := range strings.FieldsSeq(text) {
		var m Mark
		if !parseFields(field, &m.Outbox, &m.PassedOver, &m.Lane, &m.Position, &m.Awaited, &m.Time) {
			return nil, fmt.Errorf("the stored positions %q cannot be read", text)
		}
		ms = append(ms, m)
	}
	return ms, nil
}

// appendFields writes the fields of a stamp or a mark, with dots between them. The flag comes last.
func appendFields(text []byte, outbox string, flag bool, numbers ...int64) []byte {
	text = append(text, outbox...)
	for _, number := range numbers {
		text = strconv.AppendInt(append(text, '.'), number, 10)
	}
	if flag {
		return append(text, ".1"...)
	}
	return append(text, ".0"...)
}

func parseFields(text string, outbox *string, flag *bool, numbers ...*int64) (valid bool) {
	*outbox, text, _ = strings.Cut(text, ".")
	for _, number := range numbers {
		field, rest, _ := strings.Cut(text, ".")
		parsed, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return false
		}
		*number, text = parsed, rest
	}
	*flag = text == "1"
	isOdd := func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'z') }
	return (*flag || text == "0") && len(*outbox) <= longestOutbox && !strings.ContainsFunc(*outbox, isOdd)
}
