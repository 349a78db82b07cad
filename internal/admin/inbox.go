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
	} else if e.IsHead && e.Attempts > 0 {
		state = "blocked"
	}
	return InboxEvent{
		ID: e.ID, Seq: e.Seq, State: state, Consumer: e.Consumer, Topic: e.Topic, Key: asText(e.Key), Type: asText(messaging.TypeOf(e.Headers)),
		Attempts: e.Attempts, LastError: e.LastError, ParkedAt: e.ParkedAt, TriedAt: e.TriedAt, SkippedAt: e.SkippedAt,
		KeyBase64: exactKey(e.Key), ErrorIsPast: e.LastError != "" && state == "skipped",
	}
}

// ListInbox lists events in the order in which they were set aside.
func (o Operator) ListInbox(ctx context.Context, q Query) ([]InboxEvent, error) {
	state, filter, err := q.check(InboxStates(), "blocked")
	if err != nil {
		return nil, err
	} else if err := o.blockedDeliveries().narrow(ctx, q, &filter); err != nil {
		return nil, err
	}
	entries, err := inboxstore.ListParked(ctx, o.Store, state, filter)
	return mapped(entries, func(e inboxstore.ParkedEntry) InboxEvent {
		event := inboxEvent(e)
		event.Paged = pagedAt(state, store.Bookmark{Seq: e.Seq})
		return event
	}), err
}

// InboxErrors groups the blocked events by their error. Those queued behind them have none.
func (o Operator) InboxErrors(ctx context.Context, q Query) ([]ErrorGroup, error) {
	groups, err := o.blockedDeliveries().matching(ctx, q)
	if err == nil && len(groups) == 0 {
		err = o.checkInboxNames(ctx, q.Consumer, q.Topic)
	}
	return groups, err
}

func (o Operator) blockedDeliveries() failures {
	return func(ctx context.Context, f store.Filter) ([]failure, error) {
		entries, err := inboxstore.ListParked(ctx, o.Store, "blocked", f)
		return mapped(entries, func(e inboxstore.ParkedEntry) failure {
			return failure{e.Seq, cause{consumer: e.Consumer, topic: e.Topic, text: e.LastError}}
		}), err
	}
}

// ShowInbox returns one event with its content. s names one.
func (o Operator) ShowInbox(ctx context.Context, s Selection) (InboxEvent, error) {
	entries, err := o.findParked(ctx, s, "all")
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
func (o Operator) RetryInbox(ctx context.Context, s Selection) (changed Changed, err error) {
	if s.All && s.Group == "" {
		if err = s.check(true); err == nil {
			changed.Count, err = inboxstore.RetryAllParked(ctx, o.Store, inboxstore.Subscription{Consumer: s.Consumer, Topic: s.Topic})
		}
		return changed, err
	}
	entries, err := o.parkedRows(ctx, s)
	if err == nil {
		changed.Count, err = inboxstore.RetryParked(ctx, o.Store, mapped(entries, func(e inboxstore.ParkedEntry) int64 { return e.Seq }))
	}
	return changed, err
}

// skippedTogether bounds a transaction, which takes a lock for each aggregate from a table that all sessions share.
const skippedTogether = 1000

// SkipInbox gives up on parked events for good, which frees those behind them.
func (o Operator) SkipInbox(ctx context.Context, s Selection) (Changed, error) {
	entries, err := o.parkedRows(ctx, s)
	if err != nil {
		return Changed{}, err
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

func (o Operator) parkedRows(ctx context.Context, s Selection) ([]inboxstore.ParkedEntry, error) {
	if s.Group == "" {
		return o.findParked(ctx, s, "parked")
	}
	seqs, err := o.blockedDeliveries().confirmed(ctx, s)
	if err != nil {
		return nil, err
	}
	entries, err := inboxstore.ListParked(ctx, o.Store, "blocked", store.Filter{Seqs: seqs, Limit: len(seqs)})
	if err == nil && len(entries) != len(seqs) {
		err = store.ErrChanged
	}
	return entries, err
}

func (o Operator) findParked(ctx context.Context, s Selection, state string) ([]inboxstore.ParkedEntry, error) {
	if err := s.check(false); err != nil {
		return nil, err
	}
	entries, err := inboxstore.ListParked(ctx, o.Store, state, s.filter())
	if err != nil {
		return nil, err
	}
	return entries, resolve(s, entries, parkedIdentity, func(name string, _ store.Filter) error {
		return cmp.Or(o.checkInboxNames(ctx, s.Consumer, s.Topic), refuse(ErrNotFound, "no parked event has %s", name))
	})
}

func parkedIdentity(e inboxstore.ParkedEntry) identity {
	return identity{e.Seq, e.ID, fmt.Sprintf("%s, consumer %s, topic %s, key %s", inboxEvent(e).State, e.Consumer, e.Topic, quoteShort(e.Key))}
}
