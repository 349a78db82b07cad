package store

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
)

func TestAMissingPasswordCountsAsAnOutage(t *testing.T) {
	sealed := WithPassword(func(context.Context) (string, error) { return "", errors.New("the vault is sealed") })
	_, err := Open(t.Context(), config.Database{URL: "postgres://app@db.invalid/unused"}, slog.New(slog.DiscardHandler), sealed)
	require.Equal(t, faultOutage, postgres{}.classify(err))
}
