package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// OutboxStates are what ListOutbox can select. Pending includes blocked.
func OutboxStates() []string { return []string{"pending", "blocked", "sent", "skipped", "all"} }

// OutboxEvent is an outbox row. Its JSON names are public.
type OutboxEvent struct {
	ID            string    `json:"id"`
	Seq           int64     `json:"seq"`   // names the row, since ids can repeat
	State         string    `json:"state"` // pending, blocked, sent or skipped
	Topic         string    `json:"topic"`
	Key           string    `json:"key"`
	KeyBase64     []byte    `json:"key_base64,omitempty"` // if Key is not text
	Type          string    `json:"type"`
	Position      int64     `json:"position"`
	Bytes         int       `json:"bytes"`
	Attempts      int       `json:"attempts"`
	LastError     string    `json:"last_error"`
	ErrorIsPast   bool      `json:"error_is_past,omitempty"` // it no longer holds anything up
	CreatedAt     time.Time `json:"created_at"`
	SentAt        time.Time `json:"sent_at,omitzero"`
	SkippedAt     time.Time `json:"skipped_at,omitzero"`
	ReplayedAt    time.Time `json:"replayed_at,omitzero"`
	NextAttemptAt time.Time `json:"next_attempt_at,omitzero"`
	Paged
	*Content // from ShowOutbox only
}

func outboxEvent(e outboxstore.OutboxEntry) OutboxEvent {
	state := "pending"
	switch {
	case !e.SentAt.IsZero(): // even if a replay of it was skipped
		state = "sent"
	case !e.SkippedAt.IsZero():
		state = "skipped"
	case e.Attempts > 0:
		state = "blocked"
	}
	return OutboxEvent{
		ID: e.ID, Seq: e.Seq, State: state, Topic: e.Topic, Key: asText(e.Key), Type: e.Type, Position: e.Position, Bytes: e.Size,
		Attempts: e.Attempts, LastError: e.LastError, CreatedAt: e.CreatedAt, SentAt: e.SentAt, SkippedAt: e.SkippedAt,
		ReplayedAt: e.ReplayedAt, NextAttemptAt: e.NextAttemptAt, KeyBase64: exactKey(e.Key),
		ErrorIsPast: e.LastError != "" && (state == "sent" || state == "skipped"),
	}
}

func (o Operator) outbox() table[outboxstore.OutboxEntry] {
	return table[outboxstore.OutboxEntry]{
		states: OutboxStates(),
		stuck:  "blocked",
		read: func(ctx context.Context, state string, f store.Filter) ([]outboxstore.OutboxEntry, error) {
			return outboxstore.ListOutbox(ctx, o.Store, state, f)
		},
		describe: func(e outboxstore.OutboxEntry) summary {
			return summary{e.Seq, e.ID, cause{topic: e.Topic, text: e.LastError}}
		},
		about: func(e outboxstore.OutboxEntry) string {
			return fmt.Sprintf("%s, topic %s, key %s", outboxEvent(e).State, e.Topic, quoteShort(e.Key))
		},
		absent:     o.absentFromOutbox,
		checkNames: func(ctx context.Context, _, topic string) error { return o.checkOutboxTopic(ctx, topic) },
	}
}

func (o Operator) absentFromOutbox(ctx context.Context, name string, f store.Filter) error {
	settled, err := outboxstore.ListOutbox(ctx, o.Store, "all", f)
	if err != nil {
		return err
	} else if len(settled) > 0 {
		return refuse(ErrNotFound, "the event with %s is already %s; nothing was changed", name, outboxEvent(settled[0]).State)
	}
	return cmp.Or(o.checkOutboxTopic(ctx, f.Topic), refuse(ErrNotFound, "the outbox has no event with %s", name))
}

// findPending finds pending events. A bare id that a skipped row has too is ambiguous: it may
// mean that row, and not its corrected successor. So that row is returned as well, and refused.
func (o Operator) findPending(ctx context.Context, f store.Filter) ([]outboxstore.OutboxEntry, error) {
	pending, err := outboxstore.ListOutbox(ctx, o.Store, "pending", f)
	if err != nil || len(f.Seqs) > 0 {
		return pending, err
	}
	isPending := map[string]bool{}
	for _, e := range pending {
		isPending[e.ID] = true
	}
	skipped, err := outboxstore.ListOutbox(ctx, o.Store, "skipped", f)
	return append(pending, slices.DeleteFunc(skipped, func(e outboxstore.OutboxEntry) bool { return !isPending[e.ID] })...), err
}

// ListOutbox lists pending and blocked events oldest first, and others newest first.
func (o Operator) ListOutbox(ctx context.Context, q Query) ([]OutboxEvent, error) {
	if err := checkText(q.Key); err != nil {
		return nil, err
	}
	return list(ctx, o.outbox(), q, func(state string, e outboxstore.OutboxEntry) OutboxEvent {
		at := store.Bookmark{Seq: e.Seq, Position: e.Position, QueuedAt: cmp.Or(e.ReplayedAt, e.CreatedAt), SettledAt: e.SentAt}
		if state == "skipped" {
			at.SettledAt = e.SkippedAt
		}
		event := outboxEvent(e)
		event.Paged = pagedAt(state, at)
		return event
	})
}

// OutboxErrors groups the blocked events by their error.
func (o Operator) OutboxErrors(ctx context.Context, q Query) ([]ErrorGroup, error) {
	return o.outbox().errorGroups(ctx, q)
}

// ShowOutbox returns one event with its content. s names one.
func (o Operator) ShowOutbox(ctx context.Context, s Selection) (OutboxEvent, error) {
	entries, err := o.outbox().named(ctx, s, o.outbox().in("all"))
	if err != nil {
		return OutboxEvent{}, err
	}
	event := outboxEvent(entries[0])
	content, err := outboxstore.OutboxContent(ctx, o.Store, entries[0].Seq)
	event.Content = contentOf(content)
	return event, err
}

// RetryOutbox ends the backoff of pending events.
func (o Operator) RetryOutbox(ctx context.Context, s Selection) (Changed, error) {
	defer o.Store.Nudge(ctx, store.Events)
	return o.outbox().retry(ctx, s, o.findPending, harmless,
		func() (int64, error) { return outboxstore.RetryAllOutbox(ctx, o.Store, s.Topic) },
		func(seqs []int64) (int64, error) { return outboxstore.RetryOutbox(ctx, o.Store, seqs) })
}

// SkipOutbox gives up on pending events for good, which frees those behind them.
func (o Operator) SkipOutbox(ctx context.Context, s Selection) (Changed, error) {
	return o.outbox().act(ctx, s, o.findPending, skippingUnsent, func(seqs []int64) error {
		defer o.Store.Nudge(ctx, store.Events)
		return outboxstore.SkipOutbox(ctx, o.Store, seqs)
	})
}

// Replay sends retained, sent events again under their ids. A dry run only counts them.
func (o Operator) Replay(ctx context.Context, r outboxstore.Replay, dryRun bool) (changed Changed, err error) {
	switch err = checkText(r.Topic, r.Key); {
	case err != nil:
	case o.Config.Forwarder.DebeziumSlot != "":
		err = refuse(ErrBadRequest, "Debezium sends only inserts, so it would miss a replay: unset forwarder.debezium_slot first")
	case r == outboxstore.Replay{}:
		err = refuse(ErrBadRequest, "say what to replay: give a topic, a key or a time")
	case !r.Until.IsZero() && !r.Since.Before(r.Until):
		err = refuse(ErrBadRequest, "since must be before until")
	case dryRun:
		changed.Count, err = outboxstore.CountReplay(ctx, o.Store, r)
	default:
		changed.Count, err = outboxstore.ReplaySent(ctx, o.Store, r)
		o.Store.Nudge(ctx, store.Events)
	}
	return changed, err
}
