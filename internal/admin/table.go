package admin

import (
	"context"

	"github.com/millrace/millrace/internal/store"
)

// table is what differs between the outbox, the inbox, the runs and the delayed events.
// Listing their rows, finding those that an operator names and grouping them by error are the same for all.
type table[Entry any] struct {
	states []string // what a list can select; the first is the default
	stuck  string   // the state of the rows that have failed
	// failing is the state of those that fail but are yet to be given up on, where that is another. They are grouped apart.
	failing string

	read     func(ctx context.Context, state string, f store.Filter) ([]Entry, error)
	describe func(Entry) summary
	// about tells a row from another with its id. It is nil where ids never repeat.
	about func(Entry) string
	// absent explains a name, such as "the seq 7", for which f found no row.
	absent func(ctx context.Context, name string, f store.Filter) error
	// checkNames tells a mistyped consumer or topic from one with nothing to show. It may be nil.
	checkNames func(ctx context.Context, consumer, topic string) error
}

// summary is what the rows of all tables have in common.
type summary struct {
	seq   int64
	id    string
	cause cause
}

// finder reads the rows that a filter's ids and seqs name, of those that a verb applies to.
type finder[Entry any] func(context.Context, store.Filter) ([]Entry, error)

// in finds the rows in a state.
func (t table[Entry]) in(state string) finder[Entry] {
	return func(ctx context.Context, f store.Filter) ([]Entry, error) { return t.read(ctx, state, f) }
}

// list returns one page. It gives row the state that q selects, which is part of a cursor.
func list[Entry, Row any](ctx context.Context, t table[Entry], q Query, row func(state string, e Entry) Row) ([]Row, error) {
	state, f, err := q.check(t.states, t.stuck)
	if err != nil {
		return nil, err
	}
	read := state
	if q.Group != "" {
		g, err := t.group(ctx, q.Group, f)
		if err != nil || g.Count == 0 {
			return []Row{}, err
		}
		f.Seqs, read = g.seqs, g.listedAs
	}
	entries, err := t.read(ctx, read, f)
	return mapped(entries, func(e Entry) Row { return row(state, e) }), err
}

// named returns the rows that s names by id or seq, and fails unless find has them all.
func (t table[Entry]) named(ctx context.Context, s Selection, find finder[Entry]) ([]Entry, error) {
	if err := s.check(false); err != nil {
		return nil, err
	}
	entries, err := find(ctx, s.filter())
	if err != nil {
		return nil, err
	}
	return entries, t.resolve(ctx, s, entries)
}

// chosen returns the rows to act on: the members of s's group, or else those that it names.
func (t table[Entry]) chosen(ctx context.Context, s Selection, find finder[Entry]) ([]Entry, error) {
	if s.Group != "" {
		return t.confirmed(ctx, s)
	}
	return t.named(ctx, s, find)
}

func (t table[Entry]) seqs(entries []Entry) []int64 {
	return mapped(entries, func(e Entry) int64 { return t.describe(e).seq })
}

// act changes the chosen rows. A change either applies to them all or fails.
func (t table[Entry]) act(ctx context.Context, s Selection, find finder[Entry], effectOn func(Entry) effect, change func(seqs []int64) error) (Changed, error) {
	entries, err := t.chosen(ctx, s, find)
	if err != nil {
		return Changed{}, err
	}
	return t.carryOut(s, entries, effectOn, func() (Changed, error) {
		return Changed{Count: int64(len(entries))}, change(t.seqs(entries))
	})
}

// retry calls all if s selects every row, which must be harmless, and otherwise these with the chosen ones. Each returns how many it made due.
func (t table[Entry]) retry(
	ctx context.Context, s Selection, find finder[Entry], effectOn func(Entry) effect, all func() (int64, error), these func(seqs []int64) (int64, error),
) (_ Changed, err error) {
	var entries []Entry
	makeDue := func() (int64, error) { return these(t.seqs(entries)) }
	if s.All && s.Group == "" {
		makeDue, err = all, s.check(true)
	} else {
		entries, err = t.chosen(ctx, s, find)
	}
	if err != nil {
		return Changed{}, err
	}
	return t.carryOut(s, entries, effectOn, func() (Changed, error) {
		count, err := makeDue()
		return Changed{Count: count}, err
	})
}
