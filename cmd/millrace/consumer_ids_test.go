package main

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func TestForgettingGivesNewIDsToWhatTheHandlerPublishes(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		require.NoError(t, s.Handle("ledger", s.Topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			return tx.Publish(ctx, millrace.Event{Topic: "scores", Key: e.Key, Type: "Scored"})
		}))
		s.Start()
		s.Write(1, 1)
		for handled := 1; handled <= 2; handled++ {
			s.AwaitCount(handled, "millrace_outbox")
			s.do("pause")
			s.do("reset", "--to", "oldest", "--forget")
			s.do("resume")
		}
		s.AwaitCount(3, "millrace_outbox")
		require.Len(t, s.Column("SELECT DISTINCT id FROM millrace_outbox"), 3)
	})
}
