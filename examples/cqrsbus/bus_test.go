package cqrsbus

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/millracetest"
)

type RateFixed struct{ Rate string }

func TestTheBusPublishesOnlyWhatCommits(t *testing.T) {
	service, refused := millracetest.New(t), errors.New("refused")
	fix := func(rate string, outcome error) error {
		return service.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			bus, err := NewBus(tx, "loan-1")
			require.NoError(t, err)
			return errors.Join(bus.Publish(ctx, RateFixed{Rate: rate}), outcome)
		})
	}
	require.NoError(t, fix("4.1", nil))
	require.ErrorIs(t, fix("9.9", refused), refused)
	require.NoError(t, fix("4.2", nil))
	service.Settle()

	records := kafkatest.Records(t, service.Brokers, "loans")
	require.Len(t, records, 2)
	require.Equal(t, "loan-1", string(records[1].Key))
	require.JSONEq(t, `{"Rate": "4.2"}`, string(records[1].Value))
	require.Subset(t, records[1].Headers, map[string]string{"name": "RateFixed", "ce_type": "RateFixed", "ce_millraceposition": "2"})
}
