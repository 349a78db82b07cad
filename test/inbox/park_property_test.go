package inbox_test

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// inboxHistory is one random life of a consumer, whose retries run in the background all along.
type inboxHistory struct {
	rig      *rig.Rig
	operator admin.Operator
	handler  *rig.FlawedHandler
	client   *millrace.Client
	inbox    rig.Feed
	sent     []millrace.Event
	skipped  map[string]bool
}

func (h *inboxHistory) open(t *rapid.T) {
	var err error
	h.client, err = millrace.Open(t.Context(), h.rig.Config, millrace.WithLogger(slog.New(slog.DiscardHandler)))
	require.NoError(t, err)
	h.inbox = rig.Around(h.rig.T, h.client).FeedLoans(h.handler.Handle)
}

func (h *inboxHistory) deliver(t *rapid.T, e millrace.Event) {
	require.NoError(t, h.inbox.Deliver(t.Context(), e.Key, e.ID))
}

func (h *inboxHistory) send(t *rapid.T) {
	e := millrace.Event{ID: fmt.Sprint(len(h.sent)), Key: rapid.SampledFrom([]string{"a", "a", "b", ""}).Draw(t, "key")}
	h.handler.Set(e.ID, rapid.SampledFrom([]error{nil, rig.ErrBroken, nil, millrace.Permanent(rig.ErrBroken)}).Draw(t, "failure"))
	h.sent = append(h.sent, e)
	h.deliver(t, e)
}

func (h *inboxHistory) step(t *rapid.T) {
	earlier := h.sent[len(h.sent)-1-rapid.IntRange(0, len(h.sent)-1).Draw(t, "events ago")]
	selection := admin.Selection{IDs: []string{earlier.ID}}
	var err error
	switch rapid.SampledFrom([]string{"send", "send", "mend", "skip", "send", "duplicate", "retry", "restart"}).Draw(t, "step") {
	case "send":
		h.send(t)
	case "duplicate":
		h.deliver(t, earlier)
	case "mend":
		h.handler.Set(earlier.ID, nil)
	case "retry":
		_, err = h.operator.RetryInbox(t.Context(), selection)
	case "skip":
		if _, err = h.operator.SkipInbox(t.Context(), selection); err == nil {
			h.skipped[earlier.ID] = true
		}
	case "restart":
		require.NoError(t, h.client.Close())
		h.open(t)
	}
	if !errors.Is(err, admin.ErrNotFound) && !errors.Is(err, store.ErrChanged) {
		require.NoError(t, err)
	}
}

func (h *inboxHistory) judge(t *rapid.T) {
	want := map[string][]string{"a": nil, "b": nil, "": nil}
	for _, e := range h.sent {
		h.handler.Set(e.ID, nil)
		if !h.skipped[e.ID] {
			want[e.Key] = append(want[e.Key], e.ID)
		}
	}
	h.rig.AwaitCount(0, rig.ParkedRows)
	for key, values := range want {
		got := h.rig.Effects(key)
		if key == "" {
			slices.Sort(got)
			slices.Sort(values)
		}
		require.Equal(t, values, got, "the effects of %q", key)
	}
}

// A failure prints its seed, which -rapid.seed replays.
func TestEffectsAreOnceAndInOrderAndNothingIsStrandedWhateverHappens(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		operator := r.Operator()
		rapid.Check(t, func(t *rapid.T) {
			r.Exec("DELETE FROM effects; DELETE FROM millrace_inbox; DELETE FROM millrace_parked")
			h := &inboxHistory{rig: r, operator: operator, handler: rig.FailingOn(), skipped: map[string]bool{}}
			h.open(t)
			defer func() { require.NoError(t, h.client.Close()) }()
			h.send(t)
			for range rapid.IntRange(5, 20).Draw(t, "steps") {
				h.step(t)
			}
			h.judge(t)
		})
	}, func(cfg *millrace.Config) { cfg.Inbox.Attempts, cfg.Inbox.RetryParked = 2, 10*time.Millisecond })
}
