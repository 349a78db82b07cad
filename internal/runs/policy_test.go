package runs

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	runstore "github.com/millrace/millrace/internal/store/runs"
)

func TestALostLeaseIsACrashAndAStopIsNothing(t *testing.T) {
	p := Policy{Attempts: 1, Crashes: 1}
	require.Equal(t, runstore.RunEnd{Crashes: 1}, p.after(runstore.Run{}, context.Canceled, runstore.ErrLeaseLost))
	require.Equal(t, runstore.RunEnd{}, p.after(runstore.Run{}, context.Canceled, errStopping))
}
