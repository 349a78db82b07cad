package scenarios

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

func TestThreeForwardersPublishConcurrentWritersOnceAndInCommitOrder(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		var forwarders, writers []*proctest.Child
		for range 3 {
			forwarders = append(forwarders, r.forwarder())
			writers = append(writers, r.ledger("write", fiveAccounts()...))
		}
		r.consumer()
		for _, writer := range writers {
			writer.WaitLine("^wrote to every account$")
		}
		r.Await("600 events were committed", func() bool { return r.committed().size() >= 600 })
		r.Await("every forwarder had sent some", func() bool { return r.senders() == 3 })
		r.stop(writers...)

		r.requireAppliedOnceInOrder()
		r.stop(forwarders...)
		r.requirePublishedOnceInOrder()
		for account, entries := range r.committed() {
			require.Greater(t, changesOfWriter(entries), len(writers), "the writers of %s did not interleave", account)
		}
	})
}

func TestCommitOrderHoldsWhenTheOlderTransactionTakesTheAggregateSecond(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		want := history{}
		for _, account := range fiveAccounts() {
			older := r.begin()
			r.commit("newer", account)
			require.NoError(t, enter(t.Context(), r.Bind(older), account, "older"))
			require.NoError(t, older.Commit())
			want[account] = []string{"newer", "older"}
		}
		if r.isPostgres() {
			require.Equal(t, 5, r.countOutbox(`payload = 'older' AND EXISTS (SELECT FROM millrace_outbox newer
				WHERE newer.aggregate_key = millrace_outbox.aggregate_key AND age(newer.xmin) < age(millrace_outbox.xmin))`),
				"aggregates whose transaction ids run against commit order")
		}

		// Only now, so that a forwarder sees both events and has to choose.
		forwarders := []*proctest.Child{r.forwarder(), r.forwarder(), r.forwarder()}
		r.awaitDrained()
		for _, forwarder := range forwarders {
			forwarder.WaitLine("forwarding")
		}
		r.stop(forwarders...)
		require.Equal(t, want, r.published())
	})
}

// SQLite has one writer at a time, so there the open transaction can only be a reader.
func TestAnUnrelatedOpenTransactionDelaysNothing(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		r.forwarder()
		r.consumer()
		open := r.begin()
		if r.isPostgres() {
			require.NoError(t, enter(t.Context(), r.Bind(open), "unrelated", "slow"))
		}
		var seen int
		require.NoError(t, open.QueryRow(`SELECT count(*) FROM millrace_outbox`).Scan(&seen))

		r.commitRounds(10)
		r.requireAppliedOnceInOrder()

		require.NoError(t, open.Commit(), "it was open all along")
		r.requirePublishedOnceInOrder() // what it wrote is not passed over
	})
}

func (r *scene) isPostgres() bool { return !strings.HasPrefix(r.url, "sqlite:") }

// begin opens a transaction that locks nothing yet. On PostgreSQL it has its transaction id.
func (r *scene) begin() *sql.Tx {
	driver, source, first := "postgres", r.url, "SELECT pg_current_xact_id()"
	if !r.isPostgres() { // Millrace's own pool would take the write lock at BEGIN
		driver, source, first = "sqlite", strings.TrimPrefix(r.url, "sqlite:")+"?_pragma=busy_timeout(60000)", "SELECT 1"
	}
	db, err := sql.Open(driver, source)
	require.NoError(r.T, err)
	r.T.Cleanup(func() { require.NoError(r.T, db.Close()) })
	tx, err := db.BeginTx(r.T.Context(), nil)
	require.NoError(r.T, err)
	_, err = tx.Exec(first)
	require.NoError(r.T, err)
	return tx
}

func (r *scene) senders() int {
	sources := map[string]bool{}
	for _, record := range r.records() {
		sources[record.Headers["ce_source"]] = true
	}
	return len(sources)
}

// changesOfWriter reads entries of the form WRITER-NUMBER.
func changesOfWriter(entries []string) (changes int) {
	for i := 1; i < len(entries); i++ {
		if writer, _, _ := strings.Cut(entries[i], "-"); !strings.HasPrefix(entries[i-1], writer+"-") {
			changes++
		}
	}
	return changes
}
