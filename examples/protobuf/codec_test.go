package protobuf_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/examples/protobuf"
	"github.com/millrace/millrace/millracetest"
)

// A message that protobuf itself ships stands in for one of your own.
var extended = millrace.Typed[*durationpb.Duration]{Topic: "loans", Type: "LoanExtended", Codec: protobuf.Codec[*durationpb.Duration]()}

func TestAMessageArrivesAsItWasPublishedEvenIfItIsEmpty(t *testing.T) {
	service := millracetest.New(t)
	var got []time.Duration
	require.NoError(t, service.Handle("ledger", extended.Topic, extended.Handler(
		func(_ context.Context, _ *millrace.Tx, _ millrace.Event, by *durationpb.Duration) error {
			got = append(got, by.AsDuration())
			return nil
		})))
	require.NoError(t, service.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		return errors.Join(extended.Publish(ctx, tx, "loan-1", durationpb.New(time.Hour)), extended.Publish(ctx, tx, "loan-1", durationpb.New(0)))
	}))
	service.Settle()
	require.Equal(t, []time.Duration{time.Hour, 0}, got)
}
