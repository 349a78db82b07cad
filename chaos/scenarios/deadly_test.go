package scenarios

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARunThatKillsItsProcessFailsNoOtherRun(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		deadly, healthy := r.enqueue("deadly", 0)[0], r.enqueue("healthy", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
		r.lease = shortLease
		for range 3 {
			require.Equal(t, 3, r.ledger("work-beside-a-deadly-run").Wait())
		}
		r.ledger("work-beside-a-deadly-run")
		require.Equal(t, runRow{outcome: "failed", crashes: 3}, r.finished(deadly))
		for _, id := range healthy {
			require.Equal(t, "succeeded", r.finished(id).outcome)
		}
	})
}
