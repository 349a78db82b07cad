package router_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/components/delay"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracepgx"
)

// loanMessage has no type, and keeps its key where many Watermill teams do.
func loanMessage(ctx context.Context, value string) *message.Message {
	msg := message.NewMessageWithContext(ctx, value, []byte(value))
	msg.Metadata["partition_key"] = "a"
	return msg
}

func outbox(r *rig.Rig) []string { return r.Column("SELECT id FROM millrace_outbox ORDER BY seq") }

func TestAPublisherWritesInTheTransactionOfEachMessageUnderItsKeyFunction(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		publisher := r.Publisher(keyIn("partition_key"))
		for value, outcome := range map[string]error{"1": nil, "rolled back": rig.ErrBroken} {
			require.ErrorIs(t, r.Command(t.Context(), func(ctx context.Context, _ *millrace.Tx) error {
				return errors.Join(publisher.Publish(rig.Loans, loanMessage(ctx, value)), outcome)
			}), outcome)
		}
		for _, value := range []string{"rolled back", "2"} {
			tx, err := r.DB().BeginTx(t.Context(), nil)
			require.NoError(t, err)
			require.NoError(t, publisher.Publish(rig.Loans, loanMessage(millrace.ContextWithTx(t.Context(), r.Bind(tx)), value)))
			require.NoError(t, map[string]func() error{"2": tx.Commit, "rolled back": tx.Rollback}[value]())
		}
		r.Start()
		require.Equal(t, map[string][]string{"a": {"1", "2"}}, rig.ValuesByKey(r.Drained()))
	})
}

func TestAPublisherWritesInABoundPgxTransaction(t *testing.T) {
	r := rig.OnPostgres(t)
	pool, publisher := r.Pool(1), r.Publisher(keyIn("partition_key"))
	for _, value := range []string{"rolled back", "1"} {
		tx, err := pool.Begin(t.Context())
		require.NoError(t, err)
		require.NoError(t, publisher.Publish(rig.Loans, loanMessage(millrace.ContextWithTx(t.Context(), millracepgx.Bind(r.Client, tx)), value)))
		require.NoError(t, map[string]func(context.Context) error{"1": tx.Commit, "rolled back": tx.Rollback}[value](t.Context()))
	}
	require.Equal(t, []string{"1"}, outbox(r))
}

func TestAMessageWithNoTransactionIsAnErrorUnlessThePublisherCommits(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, _ *millrace.Tx) error {
			err := r.Publisher(keyIn("")).Publish(rig.Loans, loanMessage(ctx, "beside it"), loanMessage(t.Context(), "alone"))
			require.ErrorContains(t, err, "write msg.SetContext(ctx)")
			require.ErrorContains(t, err, "PublisherCommits()")
			require.ErrorContains(t, r.Publisher(nil).Publish(rig.Loans, loanMessage(ctx, "no key")), "no key function")
			return nil
		}))
		committing := r.Publisher(keyIn(""), millrace.PublisherCommits())
		require.NoError(t, committing.Publish(rig.Loans, loanMessage(t.Context(), "1"), loanMessage(t.Context(), "2")))
		require.ErrorIs(t, r.Command(t.Context(), func(ctx context.Context, _ *millrace.Tx) error {
			return errors.Join(committing.Publish(rig.Loans, loanMessage(ctx, "rolled back")), rig.ErrBroken)
		}), rig.ErrBroken)
		require.Equal(t, []string{"1", "2"}, outbox(r))
	})
}

func TestATransactionsPublisherWarnsOnceATopicOfMessagesWithNoKey(t *testing.T) {
	t.Parallel()
	r := rig.New(t, dbtest.SQLite(t))
	for _, topic := range []string{"one", "two", "one"} {
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			return tx.Publisher().Publish(topic, loanMessage(ctx, "1"), loanMessage(ctx, "2"))
		}))
	}
	require.Equal(t, 2, strings.Count(r.Logs.String(), "use Client.Publisher with a key function"))
}

func TestADelayedMessageNeverArrivesEarly(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		arrivals := make(chan time.Time, 3)
		r.RouteLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if e.ID == "soon" {
				arrivals <- time.Now()
			}
			return rig.Apply(ctx, tx, e)
		})
		r.Start()
		r.Publish(rig.Event("a", "now"))
		awaitEffects(r, "a", "now")

		delaying, err := delay.NewPublisher(r.Publisher(keyIn("partition_key")), delay.PublisherConfig{})
		require.NoError(t, err)
		// Watermill's metadata has whole seconds, so the end of one is where most would be cut off.
		due := time.Now().Truncate(time.Second).Add(1950 * time.Millisecond)
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			late := loanMessage(ctx, "late")
			delay.Message(late, delay.For(time.Hour))
			return errors.Join(tx.Publisher().Publish(rig.Loans, late), delaying.Publish(rig.Loans, loanMessage(delay.WithContext(ctx, delay.Until(due)), "soon")))
		}))
		require.GreaterOrEqual(t, rig.Receive(t, arrivals), due)
		require.Equal(t, []string{"late"}, r.Column("SELECT id FROM millrace_delayed"))
	})
}
