package forward_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestAnAcknowledgementFromBeforeARestoreSettlesNoNewEvent(t *testing.T) {
	for name, tuning := range map[string]rig.Tuning{"marked": rig.KeepingEverything, "deleted": func(cfg *millrace.Config) { cfg.Forwarder.Retention = 0 }} {
		t.Run(name, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
				sending, restored := make(chan struct{}), make(chan struct{})
				hold := sync.OnceFunc(func() {
					close(sending)
					<-restored
				})
				onProduce(r, func(int) error {
					hold()
					return nil
				})
				lost, _ := rig.Series("lost", 200)
				r.Publish(lost...)
				stop := r.Replica().Start()
				rig.Receive(t, sending)
				storetest.RestoreEmptyOutbox(t, r.DB())
				events, values := rig.Series("new", 200)
				require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
					// They must not be claimed before the acknowledgement is recorded.
					return errors.Join(tx.Publish(ctx, events...), rig.ExecIn(ctx, tx, "UPDATE millrace_outbox SET next_attempt_at = '2101-01-01T00:00:00.000Z'"))
				}))
				close(restored)
				stop()
				r.Exec("UPDATE millrace_outbox SET next_attempt_at = NULL")
				r.Start()
				require.Equal(t, values, rig.ValuesByKey(r.Drained())["new"])
			}, tuning)
		})
	}
}
