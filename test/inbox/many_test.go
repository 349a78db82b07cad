package inbox_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// The heap is the whole process's, so this test measures before the package's parallel tests begin.
func TestEightHungSubscriptionsShareOneBudgetAndStopNoOther(t *testing.T) {
	const hung, partitions = 8, 12
	r := rig.New(t, dbtest.Postgres(t), func(cfg *millrace.Config) { cfg.Inbox.Timeout, cfg.Database.MaxConnections = rig.Patience, 30 })
	require.NoError(t, r.Kafka.CreateTopic("scans", partitions, nil))
	writeBatches(t, r.Config.Kafka.Brokers, "scans", sarama.CompressionNone, strings.Repeat("x", 900_000), 10, 1, firstPartitions(partitions)...)
	for i := range hung {
		require.NoError(t, r.Handle(fmt.Sprint("archive-", i), "scans", hang))
	}
	r.HandleLoans(rig.Apply)
	before := liveHeapMiB()

	r.Start()

	// Each of their partitions needs one record, and those are 82 MiB.
	requireHeapRestsBetween(r, before, 82, 200)
	events, values := rig.Series("loan-7", 100)
	r.Publish(events...)
	rig.AwaitEqual(t, values, func() []string { return r.Effects("loan-7") })
}

func TestIdleSubscriptionsShareTheirStatements(t *testing.T) {
	t.Parallel()
	const subscriptions = 40
	server, err := dbtest.Start(dbtest.Options{Settings: map[string]string{"shared_preload_libraries": "pg_stat_statements"}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	r := rig.New(t, server.URL())
	r.Exec("CREATE EXTENSION pg_stat_statements")
	for i := range subscriptions {
		require.NoError(t, r.Handle(fmt.Sprint("ledger-", i), rig.Loans, rig.Apply))
	}
	r.Start()
	r.AwaitCount(subscriptions, "(SELECT DISTINCT consumer FROM millrace_positions) AS joined")

	r.Exec("SELECT pg_stat_statements_reset()")
	r.AwaitCount(1, fmt.Sprint("pg_stat_statements WHERE query ~ '^INSERT INTO [^ ]*millrace_replicas' AND rows >= ", 2*subscriptions))

	// While each had two heartbeats, it would have made each of its own statements about twice or more.
	require.Empty(t, r.Column(`SELECT query FROM pg_stat_statements
		WHERE query ~ 'millrace_(positions|subscriptions|replicas|parked|identity)' AND calls > $1`, subscriptions*3/2))
}

func TestSubscriptionsThatShareAStatementEachGetTheirOwnAnswer(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		flawed := rig.FailingOn("first")
		require.NoError(t, r.Handle(`"prêts" <&>`, rig.Loans, flawed.Handle, millrace.HandlerAllowGaps()))
		for _, name := range []string{"paused", "healthy"} {
			require.NoError(t, r.Handle(name, rig.Loans, func(context.Context, *millrace.Tx, millrace.Event) error { return nil }))
		}
		r.Start()
		r.AwaitCount(3, "millrace_replicas WHERE state = 'consuming'")
		r.Exec("UPDATE millrace_subscriptions SET paused_at = seen_at WHERE consumer = 'paused'")
		r.AwaitCount(1, "millrace_replicas WHERE state = 'paused'")

		r.Publish(rig.Named("loan-7", "first", "second")...)

		r.AwaitCount(2, "millrace_parked")
		rig.AwaitEqual(t, []string{`"prêts" <&>`, "healthy", "paused"}, func() []string {
			return r.Column(`SELECT consumer FROM millrace_subscriptions WHERE NOT never_written AND CASE consumer
				WHEN 'paused' THEN lag = 2 AND oldest_at <= measured_at AND NOT allows_gaps
				WHEN 'healthy' THEN lag = 0 AND oldest_at IS NULL AND last_error_at IS NULL AND NOT allows_gaps
				ELSE lag = 0 AND last_error <> '' AND allows_gaps END ORDER BY length(consumer) DESC`)
		})
		flawed.Set("first", nil)
		r.RetryParked("first")
		rig.AwaitEqual(t, []string{"first", "second"}, func() []string { return r.Effects("loan-7") })
	}, rig.RetriedByHand)
}
