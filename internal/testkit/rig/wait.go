package rig

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for what must happen, on the slowest machine.
const Patience = 90 * time.Second

func (r *Rig) Await(what string, holds func() bool) {
	r.T.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		require.True(r.T, time.Now().Before(deadline), "waited in vain for %s", what)
	}
}

func Receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		require.FailNow(t, "nothing arrived")
	}
	return value
}
