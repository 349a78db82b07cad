package forward_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestAnEventExistsOnlyIfItsTransactionCommits(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		command := func(value string, end func() error) error {
			return r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				require.NoError(t, rig.Apply(ctx, tx, rig.Event("a", value)))
				require.NoError(t, tx.Publish(ctx, rig.Event("a", value)))
				return end()
			})
		}
		refused := errors.New("refused")
		require.ErrorIs(t, command("failed", func() error { return refused }), refused)
		require.PanicsWithValue(t, "boom", func() { _ = command("panicked", func() error { panic("boom") }) })
		require.NoError(t, command("kept", func() error { return nil }))
		r.Start()
		require.Equal(t, map[string][]string{"a": {"kept"}}, rig.ValuesByKey(r.Drained()))
		require.Equal(t, []string{"kept"}, r.Effects("a"))
	})
}

func TestABadEventIsRefusedByNameAndNothingIsStored(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		for want, spoil := range map[string]func(*millrace.Event){
			"Topic is required":                 func(e *millrace.Event) { e.Topic = "" },
			"Type is required":                  func(e *millrace.Event) { e.Type = "" },
			`Topic "a b" is illegal`:            func(e *millrace.Event) { e.Topic = "a b" },
			"1 to 249":                          func(e *millrace.Event) { e.Topic = strings.Repeat("t", 250) },
			`Headers["h"] must be UTF-8`:        func(e *millrace.Event) { e.Headers = map[string]string{"h": "\xff"} },
			"Key must be UTF-8 with no NUL":     func(e *millrace.Event) { e.Key = "a\x00" },
			"Key has 1025 bytes, over":          func(e *millrace.Event) { e.Key = strings.Repeat("k", 1025) },
			"kafka.max_message_bytes (1000000)": func(e *millrace.Event) { e.Payload = make([]byte, 1_000_000) },
		} {
			bad := rig.Event("a", "1")
			spoil(&bad)
			// Even a caller who ignores the error and commits stores no part of the call.
			require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				require.ErrorContains(t, tx.Publish(ctx, rig.Event("a", "good"), bad), want)
				return nil
			}))
		}
		require.Zero(t, r.Count("millrace_outbox"))
	})
}

func TestTheLargestEventThatPublishAcceptsIsSent(t *testing.T) {
	const limit = 4000
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Kafka.CreateTopic("tight", 1, map[string]string{"max.message.bytes": "4000"}))
		e := millrace.Event{Topic: "tight", Key: "a", Type: "Big", Payload: make([]byte, limit-300)}
		for r.TryPublish(e) != nil {
			e.Payload = e.Payload[1:]
		}
		r.Start()
		r.AwaitCount(1, "millrace_outbox WHERE sent_at IS NOT NULL")
		require.Greater(t, len(e.Payload), limit-600)
	}, func(cfg *millrace.Config) { cfg.Kafka.MaxMessageBytes = limit })
}

func TestABoundTransactionAndItsWatermillPublisherPublish(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Start()
		for _, commit := range []bool{false, true} {
			own, err := r.DB().BeginTx(t.Context(), nil)
			require.NoError(t, err)
			tx := r.Bind(own)
			require.NoError(t, tx.Publish(t.Context(), rig.Event("a", "1")))
			msg := message.NewMessage("m-1", []byte("2"))
			msg.Metadata = message.Metadata{"partitionkey": "a", "type": "Paid"}
			require.NoError(t, tx.Publisher().Publish(rig.Loans, msg))
			if commit {
				require.NoError(t, own.Commit())
			} else {
				require.NoError(t, own.Rollback())
			}
		}
		records := r.Drained()
		require.Equal(t, map[string][]string{"a": {"1", "2"}}, rig.ValuesByKey(records))
		require.Subset(t, records[1].Headers, map[string]string{"ce_id": "m-1", "ce_type": "Paid"})
	})
}

func TestPublishHonoursItsContext(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		err := r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			require.NoError(t, tx.Publish(ctx, rig.Event("a", "1")))
			ended, cancel := context.WithCancel(ctx)
			cancel()
			return tx.Publish(ended, rig.Event("a", "2"))
		})
		require.ErrorIs(t, err, context.Canceled)
		require.Zero(t, r.Count("millrace_outbox"))
	})
}

func TestPositionsRiseByOneWithinAndAcrossTransactions(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		events, want := rig.Series("a", 500)
		for _, batch := range [][]millrace.Event{events[:63], events[63:64], events[64:65], events[65:400], events[400:]} {
			r.Publish(batch...)
		}
		require.Equal(t, want, r.Column("SELECT position FROM millrace_outbox ORDER BY seq"))
		r.Exec("DELETE FROM millrace_outbox")
		r.Publish(rig.Event("a", "later"))
		require.Equal(t, []string{"501"}, r.Column("SELECT position FROM millrace_outbox"))
	})
}

func TestPublishesThatNameAggregatesInOppositeOrdersDoNotDeadlock(t *testing.T) {
	r := rig.OnPostgres(t)
	var forward, backward []millrace.Event
	for key := range strings.SplitSeq("abcdefghijklmnopqrstuvwxyz", "") {
		forward, backward = append(forward, rig.Event(key, "")), append([]millrace.Event{rig.Event(key, "")}, backward...)
	}
	var writers sync.WaitGroup
	for _, events := range [][]millrace.Event{forward, backward, forward, backward} {
		writers.Go(func() {
			for range 15 {
				own, err := r.DB().BeginTx(t.Context(), nil) // Command would hide a deadlock by retrying
				if assert.NoError(t, err) {
					assert.NoError(t, errors.Join(r.Bind(own).Publish(t.Context(), events...), own.Commit()))
				}
			}
		})
	}
	writers.Wait()
}
