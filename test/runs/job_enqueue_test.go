package runs_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestARunAndADomainEventExistOnlyIfTheirCommandOrHandlerCommits(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job, opened := r.RecordingJob("mail"), heardOf[loanOpened](r)
		add := func(ctx context.Context, tx *millrace.Tx, value string, verdict error) error {
			_, err := job.Enqueue(ctx, tx, value)
			return errors.Join(err, millrace.Raise(tx, loanOpened(value)), verdict)
		}
		verdicts := make(chan error, 2)
		verdicts <- assert.AnError
		verdicts <- nil
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
			return add(ctx, tx, "handler", <-verdicts)
		})
		require.Error(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error { return add(ctx, tx, "undone", assert.AnError) }))
		rig.Enqueue(r, job, "command")
		r.Start()
		r.AwaitRuns(1, "outcome = 'succeeded'")
		r.Publish(rig.Event("k", "v"))
		require.Equal(t, loanOpened("handler"), rig.Receive(t, opened))
		r.AwaitRuns(0, "outcome IS NULL")
		require.Equal(t, []string{"command", "handler"}, r.Effects("a"))
		require.Empty(t, opened)
	})
}

func TestARunWaitsForItsStart(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := r.RecordingJob("mail")
		rig.Enqueue(r, job, "in an hour", millrace.StartAfter(time.Hour))
		rig.Enqueue(r, job, "tomorrow", millrace.StartAt(time.Now().Add(time.Hour).In(time.FixedZone("west", -5*3600))))
		rig.Enqueue(r, job, "soon", millrace.StartAfter(300*time.Millisecond))
		r.Start()
		r.AwaitRuns(1, "outcome = 'succeeded' AND finished_at >= due_at AND due_at > created_at")
		require.Equal(t, []string{"soon"}, r.Effects("a"))
	}, rig.RunsOnly)
}

func TestAUniqueKeyAdmitsOneUnfinishedRunOfAKind(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job, key, ids := r.RecordingJob("mail"), millrace.UniqueKey("k"), make([]string, 8)
		var racing sync.WaitGroup
		for i := range ids {
			racing.Go(func() { ids[i] = rig.Enqueue(r, job, "first", key) })
		}
		racing.Wait()
		require.Subset(t, r.Column("SELECT id FROM millrace_runs"), ids)
		require.Equal(t, 1, r.Count("millrace_runs"))
		require.NotEqual(t, ids[0], rig.Enqueue(r, r.RecordingJob("other"), "other", key))
		r.Start()
		r.AwaitRuns(2, "outcome = 'succeeded'")
		require.NotEqual(t, ids[0], rig.Enqueue(r, job, "again", key))
	}, rig.RunsOnly)
}

func TestABadEnqueueIsRefusedAndTheLargestArgumentsArrive(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job, largest := r.RecordingJob("mail"), strings.Repeat("x", 1<<20-len(`""`))
		try := func(args string, opts ...millrace.EnqueueOption) error {
			return r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				_, err := job.Enqueue(ctx, tx, args, opts...)
				return err
			})
		}
		require.ErrorContains(t, try(largest+"x"), "over the limit of 1048576")
		require.ErrorContains(t, try("", millrace.UniqueKey("")), "unique key")
		require.ErrorContains(t, try("", millrace.StartAt(time.Unix(time.Now().UnixMilli(), 0)), millrace.UniqueKey("k")), "outside 1 to 9999")
		_, err := job.Enqueue(t.Context(), nil, "")
		require.ErrorContains(t, err, "tx is nil")
		require.Zero(t, r.Count("millrace_runs"))
		require.NoError(t, try(largest))
		r.Start()
		r.AwaitCount(1, "effects WHERE length(value) = 1048574")
	}, rig.RunsOnly)
}

func TestAMistakenJobIsAnErrorFromRun(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.RecordingJob("twice")
		r.RecordingJob("twice")
		r.RecordingJob("schedule:x")
		r.RecordingJob("a", millrace.JobAttempts(0))
		r.RecordingJob("b", millrace.JobBackoff(millrace.Backoff{}))
		r.RecordingJob("c", millrace.JobConcurrency(-1))
		millrace.FireAndForget[int](r.Client, "d", nil)
		require.Regexp(t, "(?s)is taken.*belong to schedules.*at least 1.*backoff.*negative.*is nil", r.Run(t.Context()))
	})
}
