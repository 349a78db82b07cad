package control

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/messaging"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

func TestASubscriptionThatOnlyBeginsAgainHasNoFault(t *testing.T) {
	m := New(Settings{})
	m.Report(messaging.Subscribing, io.EOF)
	require.Equal(t, "EOF", m.fault())
	m.Report(messaging.Subscribing, fmt.Errorf("save: %w", consumerstore.ErrRestored))
	require.Empty(t, m.fault())
}
