package inbox_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const scores = "scores"

// neighbour is another service on r's broker.
func neighbour(r *rig.Rig, service string) *rig.Rig {
	return rig.New(r.T, dbtest.SQLite(r.T), func(cfg *millrace.Config) { cfg.Service, cfg.Kafka.Brokers = service, r.Config.Kafka.Brokers })
}

func score(key, value string) millrace.Event {
	return millrace.Event{Topic: scores, Key: key, Type: "Scored", Payload: []byte(value)}
}

// scoring is a handler that publishes in every way, and enqueues a run whose failure hook publishes too.
func scoring(r *rig.Rig) func(context.Context, *millrace.Tx, millrace.Event) error {
	job := millrace.FireAndForget(r.Client, "pay", func(context.Context, string) error { return millrace.Permanent(rig.ErrBroken) })
	job.OnFailure(func(ctx context.Context, tx *millrace.Tx, value string, _ error) error {
		return tx.Publish(ctx, score("hook", value))
	})
	return func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		value, msg := string(e.Payload), message.NewMessage("", e.Payload)
		msg.Metadata["partitionkey"] = "message"
		_, delayed := tx.PublishAt(ctx, time.Now(), score("delayed", value))
		_, enqueued := job.Enqueue(ctx, tx, value)
		return errors.Join(delayed, enqueued, tx.Publisher().Publish(scores, msg), tx.Publish(ctx, score("twice", value), score("twice", value)))
	}
}

func TestTheServicesAfterARestoredOneSeeNoRepeat(t *testing.T) {
	t.Parallel()
	type handler = func(context.Context, *millrace.Tx, millrace.Event) error
	ways := map[string]func(r *rig.Rig, fn handler) (stop func()){
		"Handle": func(r *rig.Rig, fn handler) func() { r.HandleLoans(fn); return func() {} },
		"batch":  func(r *rig.Rig, fn handler) func() { r.HandleLoans(fn, millrace.HandlerBatch(10)); return func() {} },
		"router": func(r *rig.Rig, fn handler) func() { return r.RouteLoans(fn, millrace.HandlerBatch(10)) },
	}
	for name, subscribe := range ways {
		t.Run(name, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, b *rig.Rig) {
				require.NoError(t, b.Kafka.CreateTopic(scores, 1, nil))
				a, c := neighbour(b, "origination"), neighbour(b, "reports")
				require.NoError(t, c.Handle("reports", scores, rig.Apply))
				a.Start()
				c.Start()
				var broken atomic.Bool
				start := func() (running *rig.Rig, stop func()) {
					running = b.Replica()
					fn := scoring(running)
					unsubscribe := subscribe(running, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
						if broken.Load() && e.Key == "parks" {
							return millrace.Permanent(rig.ErrBroken)
						}
						return fn(ctx, tx, e)
					})
					stopRun := running.Start()
					return running, func() { unsubscribe(); stopRun() }
				}
				const perEvent = 5
				_, stop := start()
				a.Publish(rig.Event("a", "1"))
				c.AwaitCount(perEvent, "effects")
				stop()
				restore := dbtest.Backup(t, b.Config.Database.URL)

				broken.Store(true)
				_, stop = start()
				a.Publish(rig.Event("a", "2"), rig.Event("a", "3"))
				a.Publish(rig.Named("parks", "4")...)
				b.AwaitCount(1, rig.ParkedHead)
				broken.Store(false)
				b.RetryParked("4")
				c.AwaitCount(4*perEvent, "effects")
				stop()
				const runIDs = "SELECT id FROM millrace_runs ORDER BY args"
				before := b.Column(runIDs)

				restore()
				restored, _ := start()
				restored.AwaitCount(4*perEvent, "millrace_outbox WHERE sent_at IS NOT NULL")
				a.Publish(score("end", "end"))
				c.AwaitCount(1, "effects WHERE aggregate = 'end'")
				require.Equal(t, 4*perEvent+1, c.Count("effects"))
				require.Zero(t, c.Count(rig.ParkedRows))
				require.Len(t, before, 4)
				require.Equal(t, before, restored.Column(runIDs))
			}, rig.RetriedByHand)
		})
	}
}

func TestAnEventThatTheInboxHasForgottenAddsNoSecondRun(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := millrace.FireAndForget(r.Client, "pay", func(context.Context, string) error { return nil })
		feed := r.FeedLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
			plain, err := job.Enqueue(ctx, tx, "plain")
			unique, failed := job.Enqueue(ctx, tx, "unique", millrace.UniqueKey("ann"))
			return errors.Join(err, failed, rig.Apply(ctx, tx, rig.Event("ids", plain+" "+unique)))
		})
		r.Start()
		for range 2 {
			require.NoError(t, feed.Deliver(t.Context(), "a", "1"))
			r.AwaitCount(0, "millrace_runs WHERE finished_at IS NULL")
			r.Exec("DELETE FROM millrace_inbox") // as retention does
		}
		ids := strings.Join(r.Column("SELECT id FROM millrace_runs ORDER BY seq"), " ")
		require.Equal(t, []string{ids, ids}, r.Effects("ids"))
	})
}

func TestEventsAroundASavepointKeepDistinctIDsAndAUsersIDStays(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		feed := r.FeedLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
			own := score("a", "own")
			own.ID = "mine"
			return errors.Join(tx.Publish(ctx, score("a", "before")), rig.ExecIn(ctx, tx, "SAVEPOINT s"), tx.Publish(ctx, score("a", "undone")),
				rig.ExecIn(ctx, tx, "ROLLBACK TO s"), tx.Publish(ctx, score("a", "after"), own))
		})
		require.NoError(t, feed.Deliver(t.Context(), "a", "1"))
		ids := r.Column("SELECT id FROM millrace_outbox ORDER BY seq")
		require.Len(t, slices.Compact(ids), 3)
		require.Equal(t, "mine", ids[2])
	})
}
