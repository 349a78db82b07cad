package forward_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const delayedRows = "millrace_delayed"

// delay has each event fall due a millisecond after the one before. Its id is its value.
func delay(r *rig.Rig, first time.Time, key string, values ...string) {
	r.T.Helper()
	require.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		for i := len(values) - 1; i >= 0; i-- { // against the order of their times
			if _, err := tx.PublishAt(ctx, first.Add(time.Duration(i)*time.Millisecond), rig.Named(key, values[i])[0]); err != nil {
				return err
			}
		}
		return nil
	}))
}

func callOff(r *rig.Rig, id string) (cancelled bool) {
	assert.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) (err error) {
		cancelled, err = tx.CancelPublish(ctx, rig.Loans, id)
		return err
	}))
	return cancelled
}

func anHourAgo() time.Time { return time.Now().Add(-time.Hour) }

func TestADelayedEventHoldsNothingUpAndLeavesOnceItIsDue(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		delay(r, time.Now().Add(time.Hour), "a", "far")
		r.Publish(rig.Event("a", "now"))
		r.Start()
		require.Equal(t, []string{"now"}, rig.ValuesByKey(r.Drained())["a"])

		due := time.Now().Add(300 * time.Millisecond)
		delay(r, due, "a", "1", "2", "3")
		r.AwaitCount(1, delayedRows)
		require.Equal(t, []string{"now", "1", "2", "3"}, rig.ValuesByKey(r.Drained())["a"])
		require.Equal(t, 1, r.Count("millrace_outbox WHERE created_at < $1", due.UTC().Format("2006-01-02T15:04:05.000Z")), "none is early")
		require.Equal(t, []bool{false, true, false}, []bool{callOff(r, "1"), callOff(r, "far"), callOff(r, "far")})
	}, func(cfg *millrace.Config) { cfg.Forwarder.Poll = time.Hour })
}

func TestADelayedEventIsCheckedAtOnceAndExistsOnlyIfItsTransactionCommits(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.ErrorIs(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			_, err := tx.PublishAt(ctx, time.Time{}, rig.Event("a", "1"))
			require.ErrorContains(t, err, "the time must be")
			_, err = tx.PublishAt(ctx, time.Now(), rig.Event("a", strings.Repeat("x", 2_000_000)))
			require.ErrorContains(t, err, "max_message_bytes")
			_, err = tx.CancelPublish(ctx, rig.Loans, "")
			require.ErrorContains(t, err, "the id is empty")
			id, err := tx.PublishAt(ctx, time.Now(), rig.Event("a", "1"))
			require.NoError(t, err)
			require.NotEmpty(t, id)
			return rig.ErrBroken
		}), rig.ErrBroken)
		require.Zero(t, r.Count(delayedRows))
	})
}

func TestADelayedEventArrivesAsItWasGivenWithItsCorrelation(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		seen := make(chan string, 3)
		r.HandleLoans(func(ctx context.Context, _ *millrace.Tx, e millrace.Event) error {
			seen <- fmt.Sprintf("%s %s %#v %s", millrace.CorrelationID(ctx), e.Headers["tenant"], e.Payload, e.Type)
			return nil
		})
		require.NoError(t, r.Command(millrace.WithCorrelationID(t.Context(), "order-7"), func(ctx context.Context, tx *millrace.Tx) error {
			for _, payload := range [][]byte{nil, {}, {0}} {
				e := millrace.Event{Topic: rig.Loans, Key: "a", Type: "Due", Payload: payload, Headers: map[string]string{"tenant": "é"}}
				_, err := tx.PublishAt(ctx, time.Unix(0, 0), e)
				require.NoError(t, err)
			}
			return nil
		}))
		r.Start()
		for _, payload := range []string{"[]byte(nil)", "[]byte{}", "[]byte{0x0}"} {
			require.Equal(t, "order-7 é "+payload+" Due", rig.Receive(t, seen))
		}
	})
}

// Each transaction keeps the mover from aggregate "a" in another way, and then takes the other lock.
func TestAnOpenTransactionHoldsBackOnlyItsOwnAggregatesDelayedEvents(t *testing.T) {
	t.Parallel()
	for _, holding := range []string{"its counter", "its new counter", "its first event"} {
		t.Run(holding, func(t *testing.T) {
			r := rig.OnPostgres(t, rig.Roomy)
			if holding == "its counter" {
				r.Publish(rig.Event("a", "0"))
			}
			delay(r, anHourAgo(), "a", "1", "2", "3")
			delay(r, anHourAgo(), "b", "b1", "b2")
			require.ErrorIs(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				steps := []func(){
					func() { require.NoError(t, tx.Publish(ctx, rig.Event("a", "undone"))) },
					func() {
						cancelled, err := tx.CancelPublish(ctx, rig.Loans, "1")
						require.True(t, cancelled, err)
					},
				}
				if holding == "its first event" {
					steps[0], steps[1] = steps[1], steps[0]
				}
				steps[0]()
				r.Start()
				r.AwaitCount(2, "millrace_outbox WHERE aggregate_key = 'b'")
				delay(r, anHourAgo(), "c", "c1") // for a later pass
				r.AwaitCount(1, "millrace_outbox WHERE aggregate_key = 'c'")
				require.Equal(t, 3, r.Count(delayedRows))
				steps[1]()
				return rig.ErrBroken
			}), rig.ErrBroken)
			r.AwaitCount(0, delayedRows)
			sent := rig.ValuesByKey(r.Drained())["a"]
			require.Equal(t, []string{"1", "2", "3"}, sent[len(sent)-3:])
			require.NotContains(t, r.Logs.String(), "cannot move")
		})
	}
}

// Publishers hand a busy counter straight to the next in its queue, so a mover that only skipped it would starve.
func TestTheMoverTakesItsTurnForABusyCounter(t *testing.T) {
	r := rig.OnPostgres(t, rig.Roomy)
	r.Publish(rig.Event("a", "0"))
	delay(r, anHourAgo(), "a", "1")
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		err := tx.Publish(ctx, rig.Event("a", "busy"))
		r.Start()
		r.AwaitCount(1, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
		return err
	}))
	r.AwaitCount(0, delayedRows)
}

func TestUnderRacingMoversAndCancelsEachDelayedEventIsSentOnceInOrderOrCalledOff(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		const keys, each = 6, 200
		random, first := rand.New(rand.NewPCG(1, 2)), time.Now().Add(time.Second)
		values := func(key int) (all []string) {
			for n := range each {
				all = append(all, fmt.Sprint(key, "-", n))
			}
			return all
		}
		for key := range keys {
			delay(r, first, fmt.Sprint(key), values(key)...)
		}
		calledOff := map[string]bool{"0-0": callOff(r, "0-0")}
		r.Start()
		r.Replica().Start()
		for r.Count(delayedRows) > 0 {
			if id := fmt.Sprint(random.IntN(keys), "-", random.IntN(each)); callOff(r, id) {
				calledOff[id] = true
			}
		}
		for key := range keys {
			var want []string
			for _, id := range values(key) {
				if !calledOff[id] {
					want = append(want, id)
				}
			}
			require.Equal(t, want, r.Column("SELECT id FROM millrace_outbox WHERE aggregate_key = $1 ORDER BY position", fmt.Sprint(key)))
		}
	})
}
