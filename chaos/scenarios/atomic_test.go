package scenarios

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func TestAnErrorOrAPanicInACommandLeavesNeitherStateNorEvent(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		r.forwarder()
		r.commit("before", "a")
		r.awaitDrained()

		declined := errors.New("declined")
		require.ErrorIs(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			require.NoError(t, enter(ctx, tx, "a", "failed"))
			return declined
		}), declined)
		require.PanicsWithValue(t, declined, func() {
			_ = r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				require.NoError(t, enter(ctx, tx, "a", "panicked"))
				panic(declined)
			})
		})

		r.commit("after", "a")
		require.Equal(t, history{"a": {"before", "after"}}, r.committed())
		r.requirePublishedOnceInOrder()
	})
}

func TestAnErrorOrAPanicInAHandlerLeavesNeitherStateNorEvent(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		require.NoError(t, r.kafka.CreateTopic("receipts", 1, nil))
		r.forwarder()
		consumer := r.ledger("stumble")
		r.commit("first", "a")
		consumer.WaitLine("^failing$")
		consumer.WaitLine("^panicking$")

		r.requireAppliedOnceInOrder()
		r.awaitDrained()
		var receipts []string
		for _, record := range kafkatest.Records(t, r.kafka.Addrs(), "receipts") {
			receipts = append(receipts, string(record.Value))
		}
		require.Equal(t, []string{"first", "last"}, receipts)
		r.stop(consumer)
	})
}
