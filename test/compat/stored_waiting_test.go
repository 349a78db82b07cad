package compat_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// Since schema 5, a stored database also holds delayed events, a paused consumer and a run that owes its failure hook.

const reminders = "reminders"

func reminding() inboxstore.Subscription {
	return inboxstore.Subscription{Consumer: "reminder", Topic: reminders}
}

// charging registers a job that always fails, and whose hook writes one effect and returns hookErr.
func charging(r *rig.Rig, hookErr error) *millrace.Job[string] {
	job := millrace.FireAndForget(r.Client, "charge", func(context.Context, string) error { return millrace.Permanent(errors.New("declined")) })
	job.OnFailure(func(ctx context.Context, tx *millrace.Tx, order string, _ error) error {
		return errors.Join(rig.Apply(ctx, tx, rig.Event("undone", order)), hookErr)
	})
	return job
}

func leaveWorkWaiting(r *rig.Rig) {
	require.NoError(r.T, r.Kafka.CreateTopic(reminders, 1, nil))
	r.Config.Forwarder.Enabled = false // or it would send what must stay pending
	r = r.Replica()
	require.NoError(r.T, r.Handle(reminding().Consumer, reminders, rig.Apply))
	rig.Enqueue(r, charging(r, errors.New("not now")), "order-1")
	stop := r.Start()
	r.AwaitCount(1, "millrace_subscriptions WHERE topic = 'reminders'")
	r.AwaitCount(1, "millrace_runs WHERE hook_tries > 0")
	stop()
	require.NoError(r.T, r.Operator().PauseConsumer(r.T.Context(), reminding()))
	require.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		for _, delayed := range []struct {
			id string
			in time.Duration
		}{{"d2", time.Second}, {"distant", rig.Century}, {"d1", time.Millisecond}} {
			e := millrace.Event{ID: delayed.id, Topic: reminders, Key: "reminded", Type: "Due", Payload: []byte(delayed.id)}
			if _, err := tx.PublishAt(ctx, time.Now().Add(delayed.in), e); err != nil {
				return err
			}
		}
		return nil
	}))
}

func finishWaitingWork(t *testing.T, url string) {
	t.Helper()
	r := rig.Open(t, url, rig.KeepingEverything)
	require.NoError(t, r.Kafka.CreateTopic(reminders, 1, nil))
	require.NoError(t, r.Handle(reminding().Consumer, reminders, rig.Apply))
	charging(r, nil)
	r.Start()
	r.AwaitCount(2, "millrace_outbox WHERE topic = 'reminders' AND sent_at IS NOT NULL")
	r.AwaitCount(1, "millrace_replicas WHERE topic = 'reminders' AND state = 'paused'")
	require.Empty(t, r.Effects("reminded"))

	require.NoError(t, r.Operator().ResumeConsumer(t.Context(), reminding()))
	rig.AwaitEqual(t, []string{"d1", "d2"}, func() []string { return r.Effects("reminded") })
	rig.AwaitEqual(t, []string{"order-1"}, func() []string { return r.Effects("undone") })
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		cancelled, err := tx.CancelPublish(ctx, reminders, "distant")
		require.True(t, cancelled)
		return err
	}))
}
