package wait

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyAFastStreamIsGathered(t *testing.T) {
	settled := func(pause, between time.Duration) time.Duration {
		for range 100 {
			pause = Gather(int(pause / between))
		}
		return pause
	}
	require.Zero(t, settled(LongestGather, time.Millisecond), "whatever came before")
	require.Equal(t, LongestGather, settled(time.Millisecond, time.Millisecond/4))
}
