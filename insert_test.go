package millrace_test

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestThePlainInsertPublishesInOrderBesideGo(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.start()
		r.publish(event("a", "1"))
		r.exec("INSERT INTO millrace_outbox (topic, aggregate_key, type, payload) VALUES ($1, $2, $3, $4)", loans, "a", "Paid", []byte("2"))
		r.publish(event("a", "3"))
		records := r.drained()
		require.Equal(t, map[string][]string{"a": {"1", "2", "3"}}, valuesByKey(records))
		require.Equal(t, "2", records[1].Headers["ce_millraceposition"])
		require.Len(t, records[1].Headers["ce_id"], 36)
	})
}

func TestARowThatCouldNeverBeSentIsRefusedAtTheInsert(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for values, want := range map[string]string{
			`'loans', '', NULL`:            "type",
			`'loans', NULL, NULL`:          "type",
			`'lo ans', 'T', NULL`:          "topic",
			`'..', 'T', NULL`:              "topic",
			`'lån', 'T', NULL`:             "topic",
			`'loans', 'T', '{"n": 1}'`:     "headers",
			`'loans', 'T', '{"n": ["a"]}'`: "headers",
			`'loans', 'T', '{"n": null}'`:  "headers",
			`'loans', 'T', '["a"]'`:        "headers",
		} {
			_, err := r.DB().Exec("INSERT INTO millrace_outbox (topic, type, headers) VALUES (" + values + ")")
			require.ErrorContains(t, err, "millrace_outbox: "+want, values)
		}
		require.Zero(t, r.count("millrace_outbox"))
	})
}

func TestTheInsertNeedsOnlyTheRightToInsertFromAnySearchPath(t *testing.T) {
	r := onPostgres(t)
	role := "producer_" + strings.ToLower(rand.Text())
	r.exec("CREATE ROLE " + role + "; GRANT INSERT ON millrace_outbox TO " + role)
	defer r.exec("DROP OWNED BY " + role + "; DROP ROLE " + role)
	r.exec("BEGIN; SET LOCAL ROLE " + role + `; SET LOCAL search_path = '';
		INSERT INTO public.millrace_outbox (topic, aggregate_key, type) SELECT 'loans', 'a', 'T' FROM generate_series(1, 130); COMMIT`)
	require.Equal(t, []string{"130"}, r.column("SELECT position FROM millrace_aggregates"))
}

func TestTwoServicesShareADatabaseInSchemasOfTheirOwn(t *testing.T) {
	r := onPostgres(t)
	r.exec("CREATE SCHEMA other")
	other := newRig(t, r.cfg.Database.URL+"&search_path="+url.QueryEscape("other,public"))
	other.publish(event("a", "1"))
	require.Equal(t, 1, r.count("other.millrace_outbox"))
	require.Zero(t, r.count("public.millrace_outbox"))
	var stray string
	err := r.DB().QueryRow(`SELECT tablename FROM pg_tables WHERE schemaname = 'other' AND tablename !~ '^(millrace_|effects)'`).Scan(&stray)
	require.ErrorIs(t, err, sql.ErrNoRows, stray)
}
