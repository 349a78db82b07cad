package databases

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func TestBatchesParkAndDrainOnEitherDriver(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, r *rig) {
		var mended, shared atomic.Bool
		require.NoError(t, r.HandleBatch("ledger", "loans", func(ctx context.Context, tx *millrace.Tx, events []millrace.Event) (err error) {
			time.Sleep(20 * time.Millisecond) // so that others wait
			shared.CompareAndSwap(false, len(events) > 1)
			for _, e := range events {
				if err = errors.Join(err, record(ctx, tx, e.ID)); e.ID == "10" && !mended.Load() {
					return millrace.Permanent(errors.New("broken"))
				}
			}
			return err
		}, millrace.HandlerConcurrency(2)))
		var ids []string
		for n := range 20 {
			ids = append(ids, strconv.Itoa(n))
			require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				return tx.Publish(ctx, millrace.Event{ID: ids[n], Topic: "loans", Key: "loan-1", Type: "Changed"})
			}))
		}
		r.start()
		r.await("10", "SELECT count(*) FROM millrace_parked")
		mended.Store(true)
		r.await(strings.Join(ids, " "), entries)
		require.True(t, shared.Load())
	})
}
