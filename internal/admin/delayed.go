package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/store"
	delayedstore "github.com/millrace/millrace/internal/store/delayed"
)

// delayedState is the one state of a delayed event, which leaves its table when it leaves that.
const delayedState = "delayed"

// DelayedEvent is an event that has yet to enter the outbox. Its JSON names are public.
type DelayedEvent struct {
	ID        string    `json:"id"`
	Seq       int64     `json:"seq"` // names the row, since ids can repeat
	Topic     string    `json:"topic"`
	Key       string    `json:"key"`
	KeyBase64 []byte    `json:"key_base64,omitempty"` // if Key is not text
	Type      string    `json:"type"`
	CreatedAt time.Time `json:"created_at"`
	DueAt     time.Time `json:"due_at"`
	Paged
	*Content // from ShowDelayed only
}

func delayedEvent(e delayedstore.DelayedEntry) DelayedEvent {
	return DelayedEvent{
		ID: e.ID, Seq: e.Seq, Topic: e.Topic, Key: asText(e.Key), KeyBase64: exactKey(e.Key), Type: e.Type, CreatedAt: e.CreatedAt, DueAt: e.DueAt,
	}
}

func (o Operator) delayed() table[delayedstore.DelayedEntry] {
	return table[delayedstore.DelayedEntry]{
		states: []string{delayedState},
		read: func(ctx context.Context, _ string, f store.Filter) ([]delayedstore.DelayedEntry, error) {
			return delayedstore.ListDelayed(ctx, o.Store, f)
		},
		describe: func(e delayedstore.DelayedEntry) summary { return summary{seq: e.Seq, id: e.ID} },
		about: func(e delayedstore.DelayedEntry) string {
			return fmt.Sprintf("due %s, topic %s, key %s", e.DueAt.Format(time.RFC3339), e.Topic, quoteShort(e.Key))
		},
		absent: func(_ context.Context, name string, _ store.Filter) error {
			return refuse(ErrNotFound, "no delayed event has %s, so nothing was changed: if it has fallen due, a search finds it in the outbox", name)
		},
	}
}

func (o Operator) findDelayed(ctx context.Context, f store.Filter) ([]delayedstore.DelayedEntry, error) {
	return delayedstore.FindDelayed(ctx, o.Store, f)
}

// ListDelayed lists delayed events in the order in which they fall due.
func (o Operator) ListDelayed(ctx context.Context, q Query) ([]DelayedEvent, error) {
	if cmp.Or(q.Consumer, q.Kind, q.Error, q.Group) != "" {
		return nil, refuse(ErrBadRequest, "delayed events are filtered only by topic and key")
	} else if err := checkText(q.Key); err != nil {
		return nil, err
	}
	return list(ctx, o.delayed(), q, func(state string, e delayedstore.DelayedEntry) DelayedEvent {
		event := delayedEvent(e)
		event.Paged = pagedAt(state, store.Bookmark{Seq: e.Seq, QueuedAt: e.DueAt})
		return event
	})
}

// ShowDelayed returns one delayed event with its content. s names one.
func (o Operator) ShowDelayed(ctx context.Context, s Selection) (DelayedEvent, error) {
	entries, err := o.delayed().named(ctx, s, o.findDelayed)
	if err != nil {
		return DelayedEvent{}, err
	}
	event := delayedEvent(entries[0])
	content, err := delayedstore.DelayedContent(ctx, o.Store, entries[0].Seq)
	event.Content = contentOf(content)
	return event, err
}

// CancelDelayed deletes delayed events, so that they are never sent.
func (o Operator) CancelDelayed(ctx context.Context, s Selection) (Changed, error) {
	if s.Group != "" {
		return Changed{}, refuse(ErrBadRequest, "delayed events have no groups: give ids")
	}
	return o.delayed().act(ctx, s, o.findDelayed, cancellingDelayed, func(seqs []int64) error {
		err := delayedstore.DropDelayed(ctx, o.Store, seqs)
		if errors.Is(err, store.ErrChanged) {
			return refuse(store.ErrChanged,
				"too late: an event has just fallen due and entered the outbox, or someone else cancelled it; nothing was changed")
		}
		return err
	})
}
