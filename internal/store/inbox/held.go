package inboxstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// Hold is why the check of order keeps an event. A held event is in a queue apart from its aggregate's, so the
// missing events pass it. It moves to the end of the aggregate's own queue when they have, or when an operator says so.
type Hold string

// The holds. The values are stored.
const (
	HeldByGap  Hold = "gap"
	HeldAsLate Hold = "late"
)

// Producer names the service that published an event with these headers.
func Producer(headers map[string]string) string {
	return telemetry.Printable(headers["ce_source"], 128)
}

func lateReason(headers map[string]string) string {
	return fmt.Sprintf("it came from service %s after later events of its key had gone ahead: retry it to apply it all the same, or skip it", Producer(headers))
}

func gapReason(m order.Mark, headers map[string]string) string {
	return fmt.Sprintf("it waits for the missing %s from service %s: run `millrace outbox replay` there, or retry it to accept the gap",
		order.Missing(m.Position, m.Awaited), Producer(headers))
}

func (s Subscription) waitingQueue(key string, of order.Aggregate) Aggregate {
	return s.hash(fmt.Sprint("waiting ", of.Outbox, " ", of.Lane), key)
}

// showGap makes the first waiting event the head of its queue, with the missing positions as its reason.
func (e *Entry) showGap(ctx context.Context, a *aggregateState, of order.Aggregate, headers map[string]string) error {
	mark, queue := a.marks.Of(of), []byte(e.waitingQueue(a.key, of))
	if mark.Awaited == 0 {
		return nil
	} else if _, err := e.Tx.Exec(ctx, queries.Named("unhead_waiting"), queue); err != nil {
		return err
	}
	_, err := e.Tx.Exec(ctx, queries.Named("head_waiting"), queue, e.Tx.Store().Storable(gapReason(mark, headers)), mark.Position, operatorsOnly.Seconds())
	return err
}

// release lets the waiting events go on as far as mark allows, across up to that many gaps.
func (e *Entry) release(ctx context.Context, a *aggregateState, mark order.Mark, gaps int, headers map[string]string) error {
	type row struct {
		seq int64
		order.Stamp
	}
	var seqs []int64
	var stamps []order.Stamp
	err := store.Each(ctx, e.Tx, queries.Named("list_waiting"), func(r *row) []any { return []any{&r.seq, &r.Position, &r.Previous, &r.Time} },
		func(r *row) { seqs, stamps = append(seqs, r.seq), append(stamps, r.Stamp) }, []byte(e.waitingQueue(a.key, mark.Aggregate)))
	if err != nil {
		return err
	}
	verdicts, reached := order.Release(mark, stamps, gaps)
	byVerdict := map[order.Verdict][]int64{}
	for i, verdict := range verdicts {
		byVerdict[verdict] = append(byVerdict[verdict], seqs[i])
	}
	late, due := byVerdict[order.SetAside], byVerdict[order.Apply]
	if a.marks = a.marks.With(reached); len(late) > 0 {
		_, err = e.Tx.Exec(ctx, queries.Named("set_aside"), store.List(late), e.Tx.Store().Storable(lateReason(headers)), mark.Position, operatorsOnly.Seconds())
	}
	if err == nil {
		_, err = e.Tx.Exec(ctx, queries.Named("end_holds"), store.List(slices.Concat(late, due)))
	}
	if err != nil {
		return err
	}
	return e.queueHeld(ctx, a, due)
}

// queueHeld moves held events to the end of their aggregate's own queue.
func (e *Entry) queueHeld(ctx context.Context, a *aggregateState, seqs []int64) error {
	taken, err := store.Collect(ctx, e.Tx, queries.Named("take_held"), store.Single[int64], store.List(seqs))
	if len(taken) == 0 {
		return err
	}
	count, list := int64(len(taken)), store.List(taken)
	if err := e.Tx.Change(ctx, count, queries.Named("queue_held"), list, []byte(a.hash)); err != nil {
		return err
	} else if err := e.Tx.Change(ctx, count, queries.Named("drop_held"), list); err != nil {
		return err
	}
	a.hasQueue, e.Released = true, true
	_, err = e.Tx.Exec(ctx, queries.Named("promote_parked"), []byte(a.hash))
	return err
}

// lockHeld begins an operator's action on a held event.
func lockHeld(ctx context.Context, tx *store.Tx, held ParkedEntry) (*Entry, *aggregateState, error) {
	e := &Entry{Subscription: Subscription{Consumer: held.Consumer, Topic: held.Topic}, Tx: tx}
	a := &aggregateState{hash: held.lock(), key: held.Key}
	if err := lockAggregate(ctx, tx, a.hash, OperatorHold); err != nil {
		return nil, nil, err
	}
	marks, _, err := store.First(ctx, tx, queries.Named("read_marks"), store.Single[string], []byte(a.hash))
	return e, a, cmp.Or(err, a.found(marks))
}

// crossGap accepts that the events before the first of held's queue are missing. With onlyUnseen, it does
// not if the key was erased and began again, since the consumer then knows that they are.
func (e *Entry) crossGap(ctx context.Context, a *aggregateState, held ParkedEntry, onlyUnseen bool) error {
	i := slices.IndexFunc(a.marks, func(m order.Mark) bool { return bytes.Equal(e.waitingQueue(a.key, m.Aggregate), held.aggregate) })
	if i < 0 {
		return store.ErrChanged
	}
	mark := a.marks[i]
	if _, seen := a.marks.From(mark.Outbox); seen && onlyUnseen {
		return nil
	} else if err := e.release(ctx, a, mark, 1, held.Headers); err != nil {
		return err
	}
	return cmp.Or(e.showGap(ctx, a, mark.Aggregate, held.Headers), e.writeMarks(ctx, a))
}

// letGo has the held events that the arguments of held_heads.sql select go on, and returns how many queues that is.
func letGo(ctx context.Context, s *store.Store, seqs []int64, sub Subscription, unseenWithin time.Duration) (queues int64, err error) {
	heads, err := collectEntries(ctx, s, queries.Named("held_heads"), store.List(seqs), sub.Consumer, sub.Topic, unseenWithin.Seconds())
	for i := 0; i < len(heads) && err == nil; i++ {
		stillHead := false
		err = s.Transact(ctx, store.TxOptions{Name: "inbox retry"}, func(tx *store.Tx) error {
			e, a, err := lockHeld(ctx, tx, heads[i])
			if err != nil {
				return err
			} else if stillHead, _, err = store.First(ctx, tx, queries.Named("is_held_head"), store.Single[bool], heads[i].Seq); !stillHead {
				return err
			} else if heads[i].Hold == HeldAsLate {
				return e.queueHeld(ctx, a, []int64{heads[i].Seq})
			}
			return e.crossGap(ctx, a, heads[i], unseenWithin > 0)
		})
		if stillHead && err == nil {
			queues++
		}
	}
	return queues, err
}

// ReleaseUnseen lets go of the events that wait only because a loss was not acknowledged: the first of their
// aggregates that the consumer has seen.
func ReleaseUnseen(ctx context.Context, s *store.Store, sub Subscription, retention time.Duration) error {
	_, err := letGo(ctx, s, nil, sub, min(retention, longestMemory))
	return err
}

// skipHeld moves the position on past a waiting event that is first in its queue. Any other is passed when its turn comes.
func skipHeld(ctx context.Context, tx *store.Tx, held ParkedEntry) error {
	e, a, err := lockHeld(ctx, tx, held)
	if err != nil {
		return err
	}
	wasHead, _, err := store.First(ctx, tx, queries.Named("is_held_head"), store.Single[bool], held.Seq)
	if err == nil {
		err = markSkipped(ctx, tx, held)
	}
	if err != nil || !wasHead || held.Hold != HeldByGap {
		return err
	}
	return e.crossGap(ctx, a, held, false)
}
