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

// InboxStates are what ListInbox can select. Parked includes the events queued behind a
// failed one, and blocked does not.
func InboxStates() []string { return []string{"parked", "blocked", "skipped", "all"} }

// InboxEvent is an event that the inbox set aside. Its JSON names are public.
type InboxEvent struct {
	ID          string    `json:"id"`
	Seq         int64     `json:"seq"`   // names the row, since ids can repeat
	State       string    `json:"state"` // blocked, queued or skipped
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
	Paged
	*Content // from ShowInbox only
}

func inboxEvent(e inboxstore.ParkedEntry) InboxEvent {
	state := "queued"
	if !e.SkippedAt.IsZero() {
		state = "skipped"
	} else if e.IsHead && (e.Attempts > 0 || e.Hold != "") {
		state = "blocked"
	}
	return InboxEvent{
		ID: e.ID, Seq: e.Seq, State: state, Consumer: e.Consumer, Topic: e.Topic, Key: asText(e.Key), Type: asText(messaging.TypeOf(e.Headers)),
		Attempts: e.Attempts, LastError: e.LastError, ParkedAt: e.ParkedAt, TriedAt: e.TriedAt, SkippedAt: e.SkippedAt,
		KeyBase64: exactKey(e.Key), ErrorIsPast: e.LastError != "" && state == "skipped",
	}
}

func (o Operator) inbox() table[inboxstore.ParkedEntry] {
	return table[inboxstore.ParkedEntry]{
		states: InboxStates(),
		stuck:  "blocked",
		read: func(ctx context.Context, state string, f store.Filter) ([]inboxstore.ParkedEntry, error) {
			return inboxstore.ListParked(ctx, o.Store, state, f)
		},
		describe: func(e inboxstore.ParkedEntry) summary {
			return summary{e.Seq, e.ID, cause{consumer: e.Consumer, topic: e.Topic, text: e.LastError}}
		},
		about: func(e inboxstore.ParkedEntry) string {
			return fmt.Sprintf("%s, consumer %s, topic %s, key %s", inboxEvent(e).State, e.Consumer, e.Topic, quoteShort(e.Key))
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
// event. It counts aggregates.
func (o Operator) RetryInbox(ctx context.Context, s Selection) (Changed, error) {
	sub := inboxstore.Subscription{Consumer: s.Consumer, Topic: s.Topic}
	return o.inbox().retry(ctx, s, o.inbox().in("parked"),
		func() (int64, error) { return inboxstore.RetryAllParked(ctx, o.Store, sub) },
		func(seqs []int64) (int64, error) { return inboxstore.RetryParked(ctx, o.Store, seqs) })
}

// skippedTogether bounds a transaction, which holds up the handlers of its aggregates.
const skippedTogether = 1000

// SkipInbox gives up on parked events for good, which frees those behind them.
func (o Operator) SkipInbox(ctx context.Context, s Selection) (Changed, error) {
	findParked := o.inbox().in("parked")
	seqs, err := o.inbox().chosen(ctx, s, findParked)
	if err != nil {
		return Changed{}, err
	}
	entries, err := findParked(ctx, store.Filter{Seqs: seqs, Limit: len(seqs)})
	if err != nil {
		return Changed{}, err
	} else if len(entries) != len(seqs) {
		return Changed{}, store.ErrChanged
	}
	var skipped int64
	for part := range slices.Chunk(entries, skippedTogether) {
		if err := inboxstore.SkipParked(ctx, o.Store, part); err != nil && skipped == 0 {
			return Changed{}, err
		} else if err != nil {
			return Changed{Count: skipped, Left: int64(len(entries)) - skipped, Reason: "The rest are still parked: " + telemetry.ErrorText(err)}, nil
		}
		skipped += int64(len(part))
	}
	return Changed{Count: skipped}, nil
}
