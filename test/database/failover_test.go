package database_test

import (
	"context"
	"database/sql"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin/doctor"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/netfault"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// replicated is a service whose address leads, through a proxy, to a primary with a synchronous standby.
type replicated struct {
	*rig.Rig
	direct           *rig.Rig // on the first primary
	primary, standby *dbtest.Server
	address          *netfault.Proxy
}

// onBothPools runs test with Millrace's own pool, and with one from WithDB.
func onBothPools(t *testing.T, test func(*testing.T, replicated), tunings ...rig.Tuning) {
	t.Parallel()
	t.Run("own pool", func(t *testing.T) { test(t, newReplicated(t, tunings...)) })
	t.Run("WithDB", func(t *testing.T) {
		r := newReplicated(t, tunings...)
		db, err := sql.Open("postgres", r.Config.Database.URL)
		require.NoError(t, err)
		db.SetMaxIdleConns(20)
		t.Cleanup(func() { _ = db.Close() }) // lib/pq reports its broken connections
		r.Rig = r.Replica(millrace.WithDB(db))
		test(t, r)
	})
}

func newReplicated(t *testing.T, tunings ...rig.Tuning) (r replicated) {
	t.Parallel()
	var err error
	r.primary, err = dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.primary.Close()) })
	r.direct = rig.New(t, r.primary.URL(), tunings...)
	r.standby, err = r.primary.AddStandby(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.standby.Close()) })
	proxied := *r.direct
	proxied.Config.Database.URL, r.address = throughProxy(t, r.primary.URL())
	r.Rig = proxied.Replica()
	return r
}

func ready(r *rig.Rig) bool {
	answer := httptest.NewRecorder()
	r.AdminHandler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/readyz", nil))
	return answer.Code == http.StatusOK
}

// databaseFailures are the doctor's, on a new connection.
func databaseFailures(r *rig.Rig) (details string) {
	op := r.Operator()
	d := doctor.Doctor{Config: op.Config, Open: func(context.Context) (*store.Store, error) { return op.Store, nil }}
	for _, f := range d.Examine(r.T.Context()).Findings {
		if f.Level == doctor.Failure {
			details += f.Detail
		}
	}
	return details
}

const awaitingStandby = "pg_stat_activity WHERE wait_event = 'SyncRep'"

func lending(ctx context.Context, tx *millrace.Tx) error {
	var known int
	if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM effects").Scan(&known); err != nil || known > 0 {
		return err
	} else if err := rig.Applying("loan")(ctx, tx); err != nil {
		return err
	}
	return tx.Publish(ctx, rig.Event("a", "loan"))
}

// giveUpOnceItWaits ends the context of fn as soon as one more session waits for the standby.
func (r replicated) giveUpOnceItWaits(fn func(context.Context) error) error {
	ctx, cancel := context.WithCancel(r.T.Context())
	defer cancel()
	const commits = awaitingStandby + " AND query = 'COMMIT'"
	before, result := r.direct.Count(commits), make(chan error, 1)
	go func() { result <- fn(ctx) }()
	r.Await("a commit to wait, or end", func() bool { return r.direct.Count(commits) > before || len(result) > 0 })
	cancel()
	return rig.Receive(r.T, result)
}

func TestACommitThatTheStandbyLacksIsNeverReportedAsDone(t *testing.T) {
	onBothPools(t, func(t *testing.T, r replicated) {
		require.NoError(t, r.standby.Stop())
		require.ErrorIs(t, r.giveUpOnceItWaits(func(ctx context.Context) error { return r.Command(ctx, lending) }), millrace.ErrCommitUnknown)
		require.Zero(t, r.direct.Count("effects"), "the commit was cancelled, which shows its rows to others")
		require.False(t, ready(r.Rig))
		require.Contains(t, databaseFailures(r.Rig), "synchronous standby")

		require.NoError(t, r.standby.Restart())
		r.direct.AwaitCount(1, "effects")
		r.Await("readiness", func() bool { return ready(r.Rig) })
	})
}

func TestWhatOnlyThePrimaryHasIsNeitherFoundByARetryNorSent(t *testing.T) {
	r := newReplicated(t)
	inbox := r.FeedLoans(func(context.Context, *millrace.Tx, millrace.Event) error { return nil })
	require.NoError(t, inbox.Deliver(t.Context(), "a", "0")) // the consumer is up
	require.NoError(t, r.standby.Stop())
	result := make(chan error, 1)
	go func() { result <- r.Command(t.Context(), lending) }()
	r.Await("an operator's cancel to end the command", func() bool {
		r.direct.Exec("SELECT pg_cancel_backend(pid) FROM " + awaitingStandby)
		return len(result) > 0
	})
	require.ErrorIs(t, <-result, millrace.ErrCommitUnknown)
	require.Equal(t, 1, r.direct.Count("effects"))
	require.ErrorIs(t, r.giveUpOnceItWaits(func(ctx context.Context) error { return r.Command(ctx, lending) }), millrace.ErrCommitUnknown)

	const commits = awaitingStandby + " AND query = 'COMMIT'"
	acked := make(chan error, 1)
	go func() { acked <- inbox.Deliver(t.Context(), "a", "1") }()
	r.Await("an operator's cancel to show the inbox's row", func() bool {
		r.direct.Exec("SELECT pg_cancel_backend(pid) FROM " + awaitingStandby)
		return r.direct.Count("millrace_inbox") == 2
	})
	r.Await("the repeat to wait, or end", func() bool { return r.direct.Count(commits) > 0 || len(acked) > 0 })
	require.Empty(t, acked, "the repeat was acknowledged as a duplicate")

	r.Start()
	r.Await("the forwarder's claim", func() bool {
		return r.direct.Count(awaitingStandby+" AND query LIKE '%locked_by%'") > 0 || r.direct.Count(rig.PendingRows) == 0
	})
	require.Empty(t, kafkatest.Records(t, r.Config.Kafka.Brokers, rig.Loans))
	require.NoError(t, r.standby.Restart())
	require.Len(t, r.Drained(), 1)
	require.NoError(t, rig.Receive(t, acked))
}

func TestWorkResumesAfterTheAddressHasLedToAStandby(t *testing.T) {
	onBothPools(t, func(t *testing.T, r replicated) {
		r.HandleLoans(rig.Apply, millrace.HandlerAttempts(1))
		r.Start()
		r.address.Retarget(r.standby.Addr())
		r.address.Reset()
		r.Await("a refusal", func() bool {
			err := r.TryPublish(rig.Event("b", ""))
			return err != nil && (strings.Contains(err.Error(), "during recovery") || strings.Contains(err.Error(), "read-only transaction"))
		})
		require.False(t, ready(r.Rig))
		require.Contains(t, databaseFailures(r.Rig), "standby")

		r.address.Retarget(r.primary.Addr())
		r.Await("a command to succeed", func() bool { return r.TryPublish(rig.Event("a", "1")) == nil })
		r.direct.AwaitCount(1, "effects WHERE aggregate = 'a'")
		r.Await("readiness", func() bool { return ready(r.Rig) })
	}, rig.RetriedByHand)
}

func TestCallsThatHangOnADeadPrimaryEndOnceItsSuccessorAnswers(t *testing.T) {
	rig.NeedsOwnPool(t, "its owner dials")
	r := newReplicated(t, func(cfg *millrace.Config) { cfg.Forwarder.Lease = time.Hour })
	r.Start()
	r.Publish(rig.Event("a", "1"))
	r.Drained()
	// Marking an event as sent does not wait for the standby, which would be left with an hour's lease on it.
	r.direct.Exec("CREATE TABLE waits_for_the_standby ()")
	hanging, result := make(chan struct{}), make(chan error, 1)
	go func() {
		result <- r.Command(context.Background(), func(ctx context.Context, tx *millrace.Tx) error {
			r.address.Abandon()
			close(hanging)
			return rig.ExecIn(ctx, tx, "SELECT 1")
		})
	}()
	rig.Receive(t, hanging)
	require.NoError(t, r.standby.Promote(t.Context()))
	r.address.Retarget(r.standby.Addr())
	require.Error(t, rig.Receive(t, result))
	r.Await("a command to succeed", func() bool { return r.TryPublish(rig.Event("b", "1")) == nil })
	require.Equal(t, []string{"1"}, rig.ValuesByKey(r.Drained())["b"])
}
