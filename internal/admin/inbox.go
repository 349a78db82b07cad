package admin

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
)

// InboxStates are what ListInbox can select. Parked includes the events queued behind a
// failed one, and blocked does not.
func InboxStates() []string { return []string{"parked", "blocked", "skipped", "all"} }

// InboxEvent is an event that the inbox set aside. Its JSON names are public.
type InboxEvent struct {
	ID        string    `json:"id"`
	Seq       int64     `json:"seq"`   // names the row, since ids can repeat
	State     string    `json:"state"` // blocked, queued or skipped
	Consumer  string    `json:"consumer"`
	Topic     string    `json:"topic"`
	Key       string    `json:"key"`
	Type      string    `json:"type"`
	Attempts  int       `json:"attempts"`
	LastError string    `json:"last_error"`
	ParkedAt  time.Time `json:"parked_at"`
	TriedAt   time.Time `json:"tried_at,omitzero"`
	SkippedAt time.Time `json:"skipped_at,omitzero"`
	*Content            // from ShowInbox only
}

func inboxEvent(e store.ParkedEntry) InboxEvent {
	state := "queued"
	if !e.SkippedAt.IsZero() {
		state = "skipped"
	} else if e.IsHead && e.Attempts > 0 {
		state = "blocked"
	}
	return InboxEvent{
		ID: e.ID, Seq: e.Seq, State: state, Consumer: e.Consumer, Topic: e.Topic, Key: asText(e.Key), Type: asText(messaging.TypeOf(e.Headers)),
		Attempts: e.Attempts, LastError: e.LastError, ParkedAt: e.ParkedAt, TriedAt: e.TriedAt, SkippedAt: e.SkippedAt,
	}
}

// ListInbox lists events in the order in which they were set aside.
func (o Operator) ListInbox(ctx context.Context, q Query) ([]InboxEvent, error) {
	state, filter, err := q.check(InboxStates())
	if err != nil {
		return nil, err
	}
	entries, err := o.Store.ListParked(ctx, state, filter)
	return mapped(entries, inboxEvent), err
}

// ShowInbox returns one event with its content. s names one.
func (o Operator) ShowInbox(ctx context.Context, s Selection) (InboxEvent, error) {
	entries, err := o.findParked(ctx, s, "all")
	if err != nil {
		return InboxEvent{}, err
	}
	event := inboxEvent(entries[0])
	content, err := o.Store.ParkedContent(ctx, entries[0].Seq)
	event.Content = contentOf(content)
	return event, err
}

// RetryInbox has a running consumer try these events' aggregates now, each from its first
// event. It counts aggregates.
func (o Operator) RetryInbox(ctx context.Context, s Selection) (changed Changed, err error) {
	if s.All {
		if err = s.check(true); err == nil {
			changed.Count, err = o.Store.RetryAllParked(ctx, store.Subscription{Consumer: s.Consumer, Topic: s.Topic})
		}
		return changed, err
	}
	entries, err := o.findParked(ctx, s, "parked")
	if err == nil {
		changed.Count, err = o.Store.RetryParked(ctx, mapped(entries, func(e store.ParkedEntry) int64 { return e.Seq }))
	}
	return changed, err
}

// SkipInbox gives up on parked events for good, which frees those behind them.
func (o Operator) SkipInbox(ctx context.Context, s Selection) (Changed, error) {
	entries, err := o.findParked(ctx, s, "parked")
	if err != nil {
		return Changed{}, err
	}
	return Changed{Count: int64(len(entries))}, o.Store.SkipParked(ctx, entries)
}

func (o Operator) findParked(ctx context.Context, s Selection, state string) ([]store.ParkedEntry, error) {
	if err := s.check(false); err != nil {
		return nil, err
	}
	entries, err := o.Store.ListParked(ctx, state, s.filter())
	if err != nil {
		return nil, err
	}
	return entries, resolve(s, entries, parkedIdentity, func(name string, _ store.Filter) error {
		return refuse(ErrNotFound, "no parked event has %s", name)
	})
}

func parkedIdentity(e store.ParkedEntry) identity {
	return identity{e.Seq, e.ID, fmt.Sprintf("%s, consumer %s, topic %s, key %s", inboxEvent(e).State, e.Consumer, e.Topic, quoteShort(e.Key))}
}
