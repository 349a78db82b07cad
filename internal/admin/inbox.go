package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
)

// InboxStates are what ListInbox can select. Parked is all that are not skipped, and
// blocked the first of each queue: one that has failed, is late, or is the first to wait for missing ones.
func InboxStates() []string {
	return []string{"parked", "blocked", stateWaiting, stateLate, "skipped", "all"}
}

// The states of the events that the check of order holds.
const (
	stateWaiting = "waiting"
	stateLate    = "late"
)

// InboxEvent is an event that the inbox set aside. Its JSON names are public.
type InboxEvent struct {
	ID          string    `json:"id"`
	Seq         int64     `json:"seq"`   // names the row, since ids can repeat
	State       string    `json:"state"` // blocked, queued, waiting, late or skipped
	Consumer    string    `json:"consumer"`
	Topic       string    `json:"topic"`
	Key         string    `json:"key"`
	KeyBase64   []byte    `json:"key_base64,omitempty"` // if Key is not text
	Type        string    `json:"type"`
	Attempts    int       `json:"attempts"`
	LastError   string    `json:"last_error"`
	ErrorIsPast bool      `json:"error_is_past,omitempty"` // it no longer holds anything up
	ParkedAt    time.Time `json:"parked_at"`
	TriedAt     time.Time `json:"tried_at,omitzero"`
	SkippedAt   time.Time `json:"skipped_at,omitzero"`
	// Producer is set on a waiting or late event, and Missing on the first that waits in its aggregate.
	Producer string    `json:"producer,omitempty"`
	Missing  Positions `json:"missing,omitzero"`
	Paged
	*Content // from ShowInbox only
}

func inboxState(e inboxstore.ParkedEntry) string {
	switch {
	case !e.SkippedAt.IsZero():
		return "skipped"
	case e.Hold == inboxstore.HeldByGap:
		return stateWaiting
	case e.Hold == inboxstore.HeldAsLate:
		return stateLate
	case e.IsHead && e.Attempts > 0:
		return "blocked"
	}
	return "queued"
}

func inboxEvent(e inboxstore.ParkedEntry) InboxEvent {
	state := inboxState(e)
	event := InboxEvent{
		ID: e.ID, Seq: e.Seq, State: state, Consumer: e.Consumer, Topic: e.Topic, Key: asText(e.Key), Type: asText(messaging.TypeOf(e.Headers)),
		Attempts: e.Attempts, LastError: e.LastError, ParkedAt: e.ParkedAt, TriedAt: e.TriedAt, SkippedAt: e.SkippedAt,
		KeyBase64: exactKey(e.Key), ErrorIsPast: e.LastError != "" && state == "skipped",
	}
	if e.Attempts == 0 { // a held event's time only keeps timers from it
		event.TriedAt = time.Time{}
	}
	if e.Hold != "" {
		event.Producer = inboxstore.Producer(e.Headers)
	}
	if beginsAtGap(e) {
		event.Missing = Positions{From: e.Reached + 1, To: e.Follows}
	}
	return event
}

func (o Operator) inbox() table[inboxstore.ParkedEntry] {
	return table[inboxstore.ParkedEntry]{
		states: InboxStates(),
		stuck:  "blocked",
		read: func(ctx context.Context, state string, f store.Filter) ([]inboxstore.ParkedEntry, error) {
			return inboxstore.ListParked(ctx, o.Store, state, f)
		},
		describe: func(e inboxstore.ParkedEntry) summary {
			c := cause{consumer: e.Consumer, topic: e.Topic, text: e.LastError}
			if e.Hold != "" {
				c.held = held{state: inboxState(e), producer: inboxstore.Producer(e.Headers), text: heldCause(e)}
			}
			return summary{e.Seq, e.ID, c}
		},
		about: func(e inboxstore.ParkedEntry) string {
			return fmt.Sprintf("%s, consumer %s, topic %s, key %s", inboxState(e), e.Consumer, e.Topic, quoteShort(e.Key))
		},
		absent: func(ctx context.Context, name string, f store.Filter) error {
			return cmp.Or(o.checkInboxNames(ctx, f.Consumer, f.Topic), refuse(ErrNotFound, "no parked event has %s", name))
		},
		checkNames: o.checkInboxNames,
	}
}

// ListInbox lists events in the order in which they were set aside.
func (o Operator) ListInbox(ctx context.Context, q Query) ([]InboxEvent, error) {
	return list(ctx, o.inbox(), q, func(state string, e inboxstore.ParkedEntry) InboxEvent {
		event := inboxEvent(e)
		event.Paged = pagedAt(state, store.Bookmark{Seq: e.Seq})
		return event
	})
}

// InboxErrors groups the blocked events by their error. Those queued behind them have none.
func (o Operator) InboxErrors(ctx context.Context, q Query) ([]ErrorGroup, error) {
	return o.inbox().errorGroups(ctx, q)
}

// ShowInbox returns one event with its content. s names one.
func (o Operator) ShowInbox(ctx context.Context, s Selection) (InboxEvent, error) {
	entries, err := o.inbox().named(ctx, s, o.inbox().in("all"))
	if err != nil {
		return InboxEvent{}, err
	}
	event := inboxEvent(entries[0])
	content, err := inboxstore.ParkedContent(ctx, o.Store, entries[0].Seq)
	event.Content = contentOf(content)
	return event, err
}

// RetryInbox has a running consumer try these events' aggregates now, each from its first
// event. It counts aggregates. Unless it retries all, it accepts the gap before a waiting event, and has a late one applied.
func (o Operator) RetryInbox(ctx context.Context, s Selection) (Changed, error) {
	sub := inboxstore.Subscription{Consumer: s.Consumer, Topic: s.Topic}
	var note string
	changed, err := o.inbox().retry(ctx, s, o.inbox().in("parked"), retryingParked,
		func() (_ int64, err error) {
			if note, err = o.orderAtStake(ctx, store.Filter{Consumer: s.Consumer, Topic: s.Topic}); err != nil {
				return 0, err
			} else if note != "" {
				note = "Waiting and late events were left as they are. To accept a gap or apply a late event, retry it by its id or its group."
			}
			return inboxstore.RetryAllParked(ctx, o.Store, sub)
		},
		func(seqs []int64) (_ int64, err error) {
			if note, err = o.orderAtStake(ctx, store.Filter{Seqs: seqs}); err != nil {
				return 0, err
			}
			return inboxstore.RetryParked(ctx, o.Store, seqs)
		})
	if changed.Count > 0 || s.All {
		changed.Note = note
	}
	return changed, err
}

// skippedTogether bounds a transaction, which holds up the handlers of its aggregates.
const skippedTogether = 1000

// SkipInbox gives up on parked events for good, which frees those behind them.
func (o Operator) SkipInbox(ctx context.Context, s Selection) (Changed, error) {
	entries, err := o.inbox().chosen(ctx, s, o.inbox().in("parked"))
	if err != nil {
		return Changed{}, err
	}
	return o.inbox().carryOut(s, entries, skippingParked, func() (Changed, error) { return o.skipParked(ctx, entries) })
}

func (o Operator) skipParked(ctx context.Context, entries []inboxstore.ParkedEntry) (Changed, error) {
	var skipped int64
	var note string
	for part := range slices.Chunk(entries, skippedTogether) {
		if err := inboxstore.SkipParked(ctx, o.Store, part); err != nil && skipped == 0 {
			return Changed{}, err
		} else if err != nil {
			return Changed{Count: skipped, Left: int64(len(entries)) - skipped, Reason: "The rest are still parked: " + telemetry.ErrorText(err), Note: note}, nil
		}
		if skipped += int64(len(part)); slices.ContainsFunc(part, beginsAtGap) {
			note = "This accepted a gap: later events apply without the missing ones."
		}
	}
	return Changed{Count: skipped, Note: note}, nil
}
