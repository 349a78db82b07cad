package wait

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestBackoffGrowsAndStaysWithinItsBounds(t *testing.T) {
	b := Backoff{Min: time.Second, Max: time.Minute}
	for failures, ceiling := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, math.MaxInt: time.Minute} {
		wait := b.After(failures)
		require.GreaterOrEqual(t, wait, max(b.Min, ceiling/2))
		require.LessOrEqual(t, wait, ceiling)
	}
}
