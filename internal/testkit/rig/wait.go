package rig

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for what must happen, on the slowest machine.
const Patience = 90 * time.Second

// A long wait looks less often, because each look is a query, and many tests wait at once.
const (
	shortestPause = 10 * time.Millisecond
	longestPause  = 50 * time.Millisecond
)

// poll reports whether holds came true within Patience.
func poll(holds func() bool) bool {
	for start := time.Now(); !holds(); {
		waited := time.Since(start)
		if waited > Patience {
			return false
		}
		time.Sleep(min(max(waited/20, shortestPause), longestPause))
	}
	return true
}

func (r *Rig) Await(what string, holds func() bool) {
	r.T.Helper()
	require.True(r.T, poll(holds), "waited in vain for %s", what)
}

// AwaitEqual waits until get returns what prints as want does, and shows the difference if it never does.
func AwaitEqual[T any](t *testing.T, want T, get func() T) {
	t.Helper()
	var got T
	poll(func() bool {
		got = get()
		return fmt.Sprint(got) == fmt.Sprint(want)
	})
	require.Equal(t, want, got)
}

// Eventually waits until all the assertions of check hold together.
func (r *Rig) Eventually(check func(*assert.CollectT)) {
	r.T.Helper()
	require.EventuallyWithT(r.T, check, Patience, 25*time.Millisecond)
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
