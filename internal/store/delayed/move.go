package delayedstore

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store"
)

const (
	// A move holds its aggregates' counters, so these bound how long it can keep a publisher waiting.
	// Smaller moves spend a burst on round trips. Benchmark: due-together
	moveRows  = 2000
	moveBytes = 8 << 20
	// pageRows is several moves long, since each page costs a look at all that lies behind it.
	pageRows = 10 * moveRows
	// newCounterWait bounds the one wait that cannot be skipped: for a counter that an open transaction has
	// inserted. It is far below PostgreSQL's deadlock_timeout, so the mover gives way before anyone is killed.
	newCounterWait = 10 * time.Millisecond
	// turnWait is how long a pass queues for busy counters, while it holds nothing.
	turnWait    = 100 * time.Millisecond
	moveTimeout = time.Minute
	moveIdling  = 5 * time.Second
)

// dueEvent is a delayed event without its content.
type dueEvent struct {
	seq   int64
	of    aggregateName
	bytes int // of the payload
	dueAt time.Time
}

type aggregateName struct{ topic, key string }

func aggregateColumns(name *aggregateName) []any { return []any{&name.topic, &name.key} }

// pass moves the events that were due when it began, in that order. Once it has passed over one, it holds
// back the rest of that aggregate. Order rests on this rule alone, so any number of passes may run at once.
type pass struct {
	*store.Store
	afterCommit func()
	moved       int
	// held has the first events of each aggregate that is held back.
	held map[aggregateName][]dueEvent
	busy map[aggregateName]bool // those whose counter was in use
}

// MoveDue moves delayed events that are due into the outbox, and says how long it is until the next is due.
// That is 0 if there were any, since some may have been in others' hands.
func MoveDue(ctx context.Context, s *store.Store) (moved int, next time.Duration, err error) {
	return MoveDueInParts(ctx, s, func() {})
}

// MoveDueInParts is MoveDue, and calls afterCommit for each part.
func MoveDueInParts(ctx context.Context, s *store.Store, afterCommit func()) (moved int, next time.Duration, err error) {
	var earliest time.Time
	bounded, cancel := context.WithTimeout(ctx, moveTimeout)
	defer cancel()
	now, _, err := store.First(bounded, s, queries.Named("next_delayed"), func(now *time.Time) []any { return []any{store.TimeColumn(&earliest), store.TimeColumn(now)} })
	if err != nil || earliest.IsZero() {
		return 0, math.MaxInt64, err
	} else if err := s.CheckClock(now); err != nil {
		return 0, math.MaxInt64, err
	} else if earliest.After(now) {
		return 0, earliest.Sub(now), nil
	}
	p := &pass{Store: s, afterCommit: afterCommit, held: map[aggregateName][]dueEvent{}, busy: map[aggregateName]bool{}}
	for last, more := (dueEvent{}), true; more && err == nil; {
		last, more, err = p.movePage(ctx, last, now)
	}
	if err == nil {
		err = p.queueForBusy(ctx)
	}
	return p.moved, 0, err
}

func (p *pass) movePage(ctx context.Context, after dueEvent, until time.Time) (last dueEvent, more bool, err error) {
	bounded, cancel := context.WithTimeout(ctx, moveTimeout)
	defer cancel()
	page, err := store.Collect(bounded, p.Store, queries.Named("due_delayed"), func(e *dueEvent) []any {
		return []any{&e.seq, &e.of.topic, &e.of.key, &e.bytes, store.TimeColumn(&e.dueAt)}
	}, store.ExactTime(after.dueAt), after.seq, store.ExactTime(until), pageRows)
	if len(page) == 0 {
		return last, false, err
	}
	last, more = page[len(page)-1], len(page) == pageRows
	if after.seq != 0 {
		page, err = p.withoutOvertakers(bounded, page, after)
	}
	for len(page) > 0 && err == nil {
		part := oneMove(page)
		page, err = page[len(part):], p.move(ctx, part)
	}
	return last, more, err
}

// withoutOvertakers drops the events whose aggregate has one waiting before this page. That one may have
// been committed since its own page was read, so the pass need not have seen it.
func (p *pass) withoutOvertakers(ctx context.Context, page []dueEvent, after dueEvent) ([]dueEvent, error) {
	waiting := map[aggregateName]bool{}
	err := store.Each(ctx, p.Store, queries.Named("passed_delayed"), aggregateColumns, func(name *aggregateName) { waiting[*name] = true },
		store.ExactTime(after.dueAt), after.seq)
	return slices.DeleteFunc(page, func(e dueEvent) bool { return waiting[e.of] }), err
}

// oneMove returns the first events that fit a transaction, and at least one.
func oneMove(events []dueEvent) []dueEvent {
	bytes := 0
	for i, e := range events {
		if bytes += e.bytes; i == moveRows || bytes > moveBytes && i > 0 {
			return events[:i]
		}
	}
	return events
}

// move halves what meets a new counter, until the aggregate in question is alone.
func (p *pass) move(ctx context.Context, events []dueEvent) error {
	if events = p.unheld(events); len(events) == 0 {
		return nil
	}
	err := p.commit(ctx, events, nil)
	if !p.IsLockTimeout(err) {
		return err
	} else if len(events) == 1 {
		p.hold(events[0])
		return nil
	}
	half := len(events) / 2
	if err := p.move(ctx, events[:half]); err != nil {
		return err
	}
	return p.move(ctx, events[half:])
}

// queueForBusy keeps an aggregate that is never free from starving. It queues for one counter at a time,
// before it takes any other lock, so it cannot deadlock. The map's order gives each aggregate its turn.
func (p *pass) queueForBusy(ctx context.Context) error {
	until := time.Now().Add(turnWait)
	for name := range p.busy {
		events := oneMove(p.held[name])
		delete(p.held, name)
		err := p.commit(ctx, events, func(tx *store.Tx) error {
			if _, err := tx.Exec(ctx, queries.Named("limit_lock_waits"), turnWait.Milliseconds()); err != nil {
				return err
			}
			_, err := tx.Exec(ctx, queries.Named("await_counter"), name.topic, name.key)
			return err
		})
		if err != nil && !p.IsLockTimeout(err) {
			return err
		} else if time.Now().After(until) {
			break
		}
	}
	return nil
}

// commit moves those of events whose counter and row it can lock at once.
func (p *pass) commit(ctx context.Context, events []dueEvent, first func(*store.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, moveTimeout)
	defer cancel()
	var busy []aggregateName
	var moving, left []dueEvent
	err := p.Transact(ctx, store.TxOptions{Name: "delayed events", IdleLimit: moveIdling}, func(tx *store.Tx) (err error) {
		if first != nil {
			if err := first(tx); err != nil {
				return err
			}
		}
		if _, err := tx.Exec(ctx, queries.Named("limit_lock_waits"), newCounterWait.Milliseconds()); err != nil {
			return err
		}
		busy, err = store.Collect(ctx, tx, queries.Named("busy_counters"), aggregateColumns, dueSeqs(events))
		if err != nil {
			return err
		}
		free := slices.DeleteFunc(slices.Clone(events), func(e dueEvent) bool { return slices.Contains(busy, e.of) })
		taken, err := store.Collect(ctx, tx, queries.Named("take_delayed"), store.Single[int64], dueSeqs(free))
		if moving, left = sortOut(events, taken); err != nil || len(moving) == 0 {
			return err
		}
		count, seqs := int64(len(moving)), dueSeqs(moving)
		if err := tx.Change(ctx, count, queries.Named("copy_delayed"), seqs); err != nil {
			return err
		}
		return tx.Change(ctx, count, queries.Named("delete_moved"), seqs)
	})
	if err != nil {
		return err
	}
	for _, e := range left {
		p.hold(e)
	}
	for _, name := range busy {
		p.busy[name] = true
	}
	if p.moved += len(moving); len(moving) > 0 {
		p.afterCommit()
	}
	return nil
}

// sortOut leaves an event that is not taken, and those behind it in its aggregate. The transaction that
// has it may be a cancel that will roll back.
func sortOut(events []dueEvent, taken []int64) (moving, left []dueEvent) {
	slices.Sort(taken)
	stopped := map[aggregateName]bool{}
	for _, e := range events {
		if _, ours := slices.BinarySearch(taken, e.seq); ours && !stopped[e.of] {
			moving = append(moving, e)
		} else {
			left, stopped[e.of] = append(left, e), e.of.key != ""
		}
	}
	return moving, left
}

// hold has nothing to do for an event with no key, which has no order.
func (p *pass) hold(e dueEvent) {
	if e.of.key != "" && len(p.held[e.of]) < moveRows {
		p.held[e.of] = append(p.held[e.of], e)
	}
}

func (p *pass) unheld(events []dueEvent) (free []dueEvent) {
	for _, e := range events {
		if p.held[e.of] == nil {
			free = append(free, e)
		} else {
			p.hold(e)
		}
	}
	return free
}

func dueSeqs(events []dueEvent) string {
	seqs := make([]int64, len(events))
	for i, e := range events {
		seqs[i] = e.seq
	}
	return store.List(seqs)
}
