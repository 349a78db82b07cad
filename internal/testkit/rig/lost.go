package rig

import (
	"context"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

// PublishLost publishes events as if Kafka had taken them and then lost them. Each must have an id.
func (r *Rig) PublishLost(events ...millrace.Event) {
	r.T.Helper()
	require.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		err := tx.Publish(ctx, events...)
		for i := 0; i < len(events) && err == nil; i++ {
			_, err = tx.ExecContext(ctx, "UPDATE millrace_outbox SET sent_at = created_at WHERE id = $1", events[i].ID)
		}
		return err
	}))
}

// PublishAroundAGap publishes three or more events of one aggregate, and loses all but the first and the last.
func (r *Rig) PublishAroundAGap(key string, ids ...string) {
	r.T.Helper()
	events, last := Named(key, ids...), len(ids)-1
	r.Publish(events[0])
	r.AwaitCount(0, PendingRows)
	// What is older than the consumer's first start is passed over, and is never late.
	r.Await("a consumer to take the first event", func() bool { return r.Count("millrace_inbox WHERE event_id = $1", ids[0]) > 0 })
	r.PublishLost(events[1:last]...)
	r.Publish(events[last])
}
