package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

const (
	backlog   = 1000
	suspicion = "processes have died repeatedly"
)

// sendBacklog puts one account's entries into Kafka, for consumers that take 200 at a time.
func (r *scene) sendBacklog() {
	r.kafkaKeys, r.inboxKeys = ", session_timeout: 2s", ", batch: 200"
	require.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) (err error) {
		for i := 0; i < backlog && err == nil; i++ {
			err = enter(ctx, tx, "a", fmt.Sprint(i))
		}
		return err
	}))
	forwarder := r.forwarder()
	r.awaitDrained()
	r.stop(forwarder)
}

func (r *scene) awaitMirrored() {
	r.T.Helper()
	r.AwaitCount(r.Count("accounts"), "accounts JOIN mirrors USING (name, entries)")
}

func TestABatchConsumerKilledInMidBacklogGoesOnInWholeBatches(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		r.sendBacklog()
		victim := r.ledger("consume-in-batches", "stalling")
		victim.WaitLine("^stall 1$")
		victim.Signal(syscall.SIGKILL)
		require.Equal(t, killed, victim.Wait())
		require.Greater(t, r.Count("millrace_tries"), 1, "the batch in flight is on record")

		heir := r.ledger("consume-in-batches", "freely")
		r.awaitMirrored()
		r.stop(heir)
		require.Contains(t, heir.Stdout(), "batch of 200")
		// At 200 ms a call, that is a small part of 15 seconds.
		require.LessOrEqual(t, strings.Count(heir.Stdout(), "batch of"), 15, heir.Stdout())
		require.NotContains(t, heir.Output(), suspicion)
	})
}

func TestRestartsOfPostgreSQLMakeNoSuspects(t *testing.T) {
	t.Parallel()
	r, server := newSceneWithOwnServer(t)
	r.sendBacklog()
	consumer := r.ledger("consume-in-batches", "stalling")
	for stall := 1; stall <= 2; stall++ {
		consumer.WaitLine(fmt.Sprintf("^stall %d$", stall))
		require.NoError(t, server.Stop())
		consumer.Signal(syscall.SIGUSR1)
		time.Sleep(2 * time.Second) // an outage that outlasts the erasing of the record
		require.NoError(t, server.Restart())
	}
	consumer.WaitLine("^stall 3$")
	require.NotContains(t, consumer.Output(), suspicion)
}

// Not on SQLite, where a slow handler leaves the others no time to write.
func TestARollingRestartUnderLoadCutsOffNoRunAndNoHandler(t *testing.T) {
	t.Parallel()
	const rounds, runs = 20, 100
	r := newScene(t, dbtest.Postgres(t))
	r.grace = time.Minute
	r.commitRounds(rounds)
	mails := make([]int, runs)
	for i := range mails {
		mails[i] = i
	}
	r.enqueue("mail", mails...)
	r.forwarder()

	replicas := []*proctest.Child{r.ledger("serve-slowly"), r.ledger("serve-slowly")}
	for old := range 2 {
		replicas[old].WaitLine("^begin event")
		replicas[old].WaitLine("^begin run")
		replicas = append(replicas, r.ledger("serve-slowly"))
		r.stop(replicas[old])
	}
	r.awaitMirrored()
	r.AwaitRuns(runs, "outcome = 'succeeded'")
	r.stop(replicas[2:]...)

	var calls []string
	for _, replica := range replicas {
		require.NotContains(t, replica.Stdout(), "cut off")
		calls = slices.AppendSeq(calls, strings.Lines(strings.TrimSpace(replica.Stdout())))
	}
	require.Len(t, calls, rounds*len(fiveAccounts())+runs, "each began once")
}
