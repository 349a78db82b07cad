package runs

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
)

func TestALostLeaseIsACrashAndAStopIsNothing(t *testing.T) {
	p := Policy{Attempts: 1, Crashes: 1}
	require.Equal(t, store.RunEnd{Crashes: 1}, p.after(store.Run{}, context.Canceled, store.ErrLeaseLost))
	require.Equal(t, store.RunEnd{}, p.after(store.Run{}, context.Canceled, errStopping))
}
