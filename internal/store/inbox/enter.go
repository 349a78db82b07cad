package inboxstore

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/store"
)

// Outcome is what the inbox does with a delivery. The values are those of a metric's label.
type Outcome string

// The outcomes. The caller applies the events that are to be applied, and all others are finished.
const (
	Applied    Outcome = "applied"
	Duplicate  Outcome = "duplicate"
	Parked     Outcome = "parked"
	Queued     Outcome = "queued" // behind a parked event
	Waiting    Outcome = "waiting"
	Late       Outcome = "late"
	Stale      Outcome = "stale" // late, and dropped because the handler allows gaps
	PassedOver Outcome = "passed_over"
)

// Entry lets a batch into the inbox, in one transaction.
type Entry struct {
	Subscription
	Tx *store.Tx
	// Hold is how long the database lets the transaction idle.
	Hold, Retention time.Duration
	AllowGaps       bool
	// Failure, if set, parks an event that would be applied. It has had that many Attempts.
	Failure  *ParkedFailure
	Attempts int
	// Released says, afterwards, that events which waited are now due.
	Released bool

	rules *order.Rules // read when they are first needed
}

// Enter locks the aggregates of batch, claims its inbox rows, checks its order, and stores the events that must wait.
func (e *Entry) Enter(ctx context.Context, batch []Delivery) ([]Outcome, error) {
	arrivals, aggregates := arrivalsOf(e.Tx.Store(), e.Subscription, batch)
	if err := e.claim(ctx, arrivals, aggregates); err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(batch))
	var passedOver []string
	var changed []*arrival // one of each queue of waiting events
	for i := range arrivals {
		a := &arrivals[i]
		var err error
		if outcomes[i], err = e.admit(ctx, a); err != nil {
			return nil, err
		} else if outcomes[i] == PassedOver {
			passedOver = append(passedOver, a.identity)
		}
		sameQueue := func(b *arrival) bool { return b.of == a.of && b.Order.Aggregate == a.Order.Aggregate }
		if a.Order.Kind == order.Stamped && a.of.marks.Of(a.Order.Aggregate).Awaited > 0 && !slices.ContainsFunc(changed, sameQueue) {
			changed = append(changed, a)
		}
	}
	for _, a := range changed {
		if err := e.showGap(ctx, a.of, a.Order.Aggregate, a.Headers); err != nil {
			return nil, err
		}
	}
	for _, a := range aggregates {
		if err := e.writeMarks(ctx, a); err != nil {
			return nil, err
		}
	}
	if len(passedOver) > 0 {
		if _, err := e.Tx.Exec(ctx, queries.Named("leave_inbox"), hashes(passedOver)); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// admit decides on one event, and lets go of those that waited for it.
func (e *Entry) admit(ctx context.Context, a *arrival) (outcome Outcome, err error) {
	rules := order.Rules{AllowGaps: e.AllowGaps}
	if order.NeedsRules(a.of.marks, a.Order) {
		if rules, err = e.readRules(ctx); err != nil {
			return "", err
		}
	}
	var verdict order.Verdict
	verdict, a.of.marks = order.Decide(a.of.marks, a.Order, rules)
	if outcome, err = e.carryOut(ctx, a, verdict); err != nil || a.Order.Kind != order.Stamped {
		return outcome, err
	}
	switch mark := a.of.marks.Of(a.Order.Aggregate); {
	case mark.Awaited > 0 && e.AllowGaps: // they waited before the handler allowed gaps
		err = e.release(ctx, a.of, mark, math.MaxInt, a.Headers)
	case mark.GapClosed():
		err = e.release(ctx, a.of, mark, 0, a.Headers)
	}
	return outcome, err
}

func (e *Entry) carryOut(ctx context.Context, a *arrival, verdict order.Verdict) (Outcome, error) {
	switch {
	case verdict == order.Drop:
		return Duplicate, nil
	case verdict == order.PassOver:
		return PassedOver, nil
	case verdict == order.Discard:
		return Stale, nil
	case verdict == order.Wait:
		return Waiting, e.park(ctx, a, parking{queue: e.waitingQueue(a.Key, a.Order.Aggregate), hold: HeldByGap})
	case verdict == order.SetAside:
		reached := a.of.marks.Of(a.Order.Aggregate).Position
		failure := ParkedFailure{Error: lateReason(a.Headers), ForOperator: true}
		return Late, e.park(ctx, a, parking{queue: Aggregate(a.identity), hold: HeldAsLate, failure: &failure, reached: reached})
	case a.of.hasQueue:
		return Queued, e.park(ctx, a, parking{queue: a.of.hash})
	case e.Failure != nil:
		a.of.hasQueue = true
		return Parked, e.park(ctx, a, parking{queue: a.of.hash, failure: e.Failure, attempts: e.Attempts})
	}
	return Applied, nil
}

func (e *Entry) readRules(ctx context.Context) (order.Rules, error) {
	if e.rules != nil {
		return *e.rules, nil
	}
	var startsAt, remembered, began time.Time
	var fromStart, lost bool
	_, _, err := store.First(ctx, e.Tx, queries.Named("read_rules"), func(*struct{}) []any {
		return []any{store.TimeColumn(&startsAt), &fromStart, &lost, store.TimeColumn(&remembered), store.TimeColumn(&began)}
	}, e.Consumer, e.Topic, min(e.Retention, longestMemory).Seconds())
	e.rules = &order.Rules{AllowGaps: e.AllowGaps, Strict: fromStart || lost, Since: startsAt.UnixMicro(), Began: began.UnixMicro()}
	if !fromStart { // or else the inbox has forgotten nothing since it was emptied
		e.rules.Since = max(e.rules.Since, remembered.UnixMicro())
	}
	return *e.rules, err
}

// longestMemory keeps the edge of the inbox's memory within the years that both databases can write.
const longestMemory = 100 * 365 * 24 * time.Hour

func (e *Entry) writeMarks(ctx context.Context, a *aggregateState) error {
	if text, waiting := a.marks.String(), a.marks.Waiting(); text != a.stored || waiting != a.waited {
		return e.Tx.Change(ctx, 1, queries.Named("write_marks"), []byte(a.hash), text, waiting)
	}
	return nil
}

// parking is how an event joins a queue. With a failure it is the head.
type parking struct {
	queue    Aggregate
	failure  *ParkedFailure
	attempts int
	hold     Hold
	reached  int64
}

func (e *Entry) park(ctx context.Context, a *arrival, p parking) error {
	headers, err := encodeHeaders(a.Headers)
	if err != nil {
		return err
	}
	var producer string
	if p.hold != "" {
		producer = Producer(a.Headers)
	}
	failure, place, stamp := *cmp.Or(p.failure, &ParkedFailure{}), a.Place, a.Order.Stamp
	return e.Tx.Change(ctx, 1, queries.Named("park"), []byte(a.identity), []byte(p.queue), e.Consumer, e.Topic,
		a.label, append([]byte{}, a.ID...), append([]byte{}, a.Key...), headers, store.Blob(a.Payload),
		p.failure != nil, p.attempts, e.Tx.Store().Storable(failure.Error), failure.secondsToRest(),
		sql.NullInt32{Int32: place.V.Partition, Valid: place.Valid}, sql.NullInt64{Int64: place.V.Offset, Valid: place.Valid}, store.TimeArg(place.V.Time),
		string(p.hold), stamp.Position, stamp.Previous, stamp.Numbered(), p.reached, producer)
}
