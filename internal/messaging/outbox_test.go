package messaging

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestMessagesNeedNoTypeAndEnterTheOutboxAllOrNone(t *testing.T) {
	cfg := config.Default().Database
	cfg.URL = dbtest.SQLite(t)
	s, err := store.Open(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, s.Migrate(t.Context()))
	publishAndCommit := func(ctx context.Context, messages ...*message.Message) error {
		own, err := s.DB().BeginTx(ctx, nil)
		require.NoError(t, err)
		defer func() { require.NoError(t, own.Commit()) }()
		return Outbox{Service: "lending", MaxMessageBytes: 1000}.Publish(ctx, s.Bind(own), "loans", func(_ string, msg *message.Message) (string, error) {
			if msg.Metadata["loan"] == "" {
				return "", errors.New("no loan")
			}
			return msg.Metadata["loan"], nil
		}, messages...)
	}
	good := &message.Message{Metadata: message.Metadata{"loan": "7"}}
	var many []*message.Message
	for range rowsPerInsert {
		many = append(many, good)
	}

	require.EqualError(t, publishAndCommit(t.Context(), append(many, &message.Message{})...), "event 201 of 201: no loan")
	require.NoError(t, publishAndCommit(t.Context(), good))

	var rows string
	require.NoError(t, s.DB().QueryRowContext(t.Context(), "SELECT group_concat(aggregate_key || ' ' || type || ' ' || headers) FROM millrace_outbox").Scan(&rows))
	require.Equal(t, `7 watermill.message {"loan":"7"}`, rows)
	require.Equal(t, &message.Message{Metadata: message.Metadata{"loan": "7"}}, good)
}
