package millrace_test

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
)

func TestARunAndADomainEventExistOnlyIfTheirCommandOrHandlerCommits(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job, opened := r.recordingJob("mail"), heardOf[loanOpened](r)
		add := func(ctx context.Context, tx *millrace.Tx, value string, verdict error) error {
			_, err := job.Enqueue(ctx, tx, value)
			return errors.Join(err, millrace.Raise(tx, loanOpened(value)), verdict)
		}
		verdicts := make(chan error, 2)
		verdicts <- assert.AnError
		verdicts <- nil
		r.handle(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
			return add(ctx, tx, "handler", <-verdicts)
		})
		require.Error(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error { return add(ctx, tx, "undone", assert.AnError) }))
		enqueue(r, job, "command")
		r.start()
		r.awaitRuns(1, "outcome = 'succeeded'")
		r.publish(event("k", "v"))
		require.Equal(t, loanOpened("handler"), receive(t, opened))
		r.awaitRuns(0, "outcome IS NULL")
		require.Equal(t, []string{"command", "handler"}, r.effects("a"))
		require.Empty(t, opened)
	})
}

func TestARunWaitsForItsStart(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job := r.recordingJob("mail")
		enqueue(r, job, "in an hour", millrace.StartAfter(time.Hour))
		enqueue(r, job, "tomorrow", millrace.StartAt(time.Now().Add(time.Hour).In(time.FixedZone("west", -5*3600))))
		enqueue(r, job, "soon", millrace.StartAfter(300*time.Millisecond))
		r.start()
		r.awaitRuns(1, "outcome = 'succeeded' AND finished_at >= due_at AND due_at > created_at")
		require.Equal(t, []string{"soon"}, r.effects("a"))
	}, runsOnly)
}

func TestAUniqueKeyAdmitsOneUnfinishedRunOfAKind(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job, key, ids := r.recordingJob("mail"), millrace.UniqueKey("k"), make([]string, 8)
		var racing sync.WaitGroup
		for i := range ids {
			racing.Go(func() { ids[i] = enqueue(r, job, "first", key) })
		}
		racing.Wait()
		require.Subset(t, r.column("SELECT id FROM millrace_runs"), ids)
		require.Equal(t, 1, r.count("millrace_runs"))
		require.NotEqual(t, ids[0], enqueue(r, r.recordingJob("other"), "other", key))
		r.start()
		r.awaitRuns(2, "outcome = 'succeeded'")
		require.NotEqual(t, ids[0], enqueue(r, job, "again", key))
	}, runsOnly)
}

func TestABadEnqueueIsRefusedAndTheLargestArgumentsArrive(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job, largest := r.recordingJob("mail"), strings.Repeat("x", 1<<20-len(`""`))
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
		require.Zero(t, r.count("millrace_runs"))
		require.NoError(t, try(largest))
		r.start()
		r.awaitCount(1, "effects WHERE length(value) = 1048574")
	}, runsOnly)
}

func TestAMistakenJobIsAnErrorFromRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.recordingJob("twice")
		r.recordingJob("twice")
		r.recordingJob("schedule:x")
		r.recordingJob("a", millrace.JobAttempts(0))
		r.recordingJob("b", millrace.JobBackoff(millrace.Backoff{}))
		r.recordingJob("c", millrace.JobConcurrency(-1))
		millrace.FireAndForget[int](r.Client, "d", nil)
		require.Regexp(t, "(?s)is taken.*belong to schedules.*at least 1.*backoff.*negative.*is nil", r.Run(t.Context()))
	})
}
