package millrace_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

const (
	parkedRows = "millrace_parked WHERE skipped_at IS NULL"
	parkedHead = "millrace_parked WHERE is_head"
)

var errBroken = errors.New("the handler is broken")

func retriedByHand(cfg *millrace.Config) { cfg.Inbox.RetryParked = 0 }

// inboxOperator has its own connection, as the command-line tool does.
func (r *rig) inboxOperator() admin.Operator {
	r.t.Helper()
	cfg := config.Default()
	cfg.Database.URL = r.cfg.Database.URL
	s, err := store.Open(r.t.Context(), cfg.Database, slog.New(slog.DiscardHandler))
	require.NoError(r.t, err)
	r.t.Cleanup(func() { assert.NoError(r.t, s.Close()) })
	return admin.Operator{Store: s, Config: cfg}
}

func (r *rig) retryParked(ids ...string) {
	r.t.Helper()
	_, err := r.inboxOperator().RetryInbox(r.t.Context(), admin.Selection{IDs: ids, All: len(ids) == 0})
	require.NoError(r.t, err)
}

func (r *rig) skipParked(ids ...string) {
	r.t.Helper()
	_, err := r.inboxOperator().SkipInbox(r.t.Context(), admin.Selection{IDs: ids})
	require.NoError(r.t, err)
}

// named returns events of one aggregate whose ids are their values.
func named(key string, values ...string) (events []millrace.Event) {
	for _, value := range values {
		e := event(key, value)
		e.ID = value
		events = append(events, e)
	}
	return events
}

// flawedHandler writes each event's effect, and then fails for the values that are broken.
type flawedHandler struct {
	mu     sync.Mutex
	broken map[string]error
	calls  map[string]int
}

func failingOn(values ...string) *flawedHandler {
	h := &flawedHandler{broken: map[string]error{}, calls: map[string]int{}}
	for _, value := range values {
		h.set(value, errBroken)
	}
	return h
}

func (h *flawedHandler) handle(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	err := apply(ctx, tx, e)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls[string(e.Payload)]++
	return errors.Join(err, h.broken[string(e.Payload)])
}

func (h *flawedHandler) set(value string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.broken[value] = err
}

func (h *flawedHandler) called(value string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.calls[value]
}

// asWatermillHandler is fn as a user of Client.Inbox would write it.
func asWatermillHandler(fn func(context.Context, *millrace.Tx, millrace.Event) error) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		tx, _ := millrace.TxFrom(msg.Context())
		return nil, fn(msg.Context(), tx, millrace.Event{ID: msg.UUID, Key: msg.Metadata["partitionkey"], Payload: msg.Payload})
	}
}

// deliverTo does a subscriber's job, with a message whose id is its value.
func deliverTo(ctx context.Context, inbox message.HandlerFunc, key, value string) error {
	msg := message.NewMessageWithContext(ctx, value, []byte(value))
	msg.Metadata["partitionkey"] = key
	_, err := inbox(msg)
	return err
}
