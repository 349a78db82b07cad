package forward_test

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestThePlainInsertPublishesInOrderBesideGo(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Start()
		r.Publish(rig.Event("a", "1"))
		r.Exec("INSERT INTO millrace_outbox (topic, aggregate_key, type, payload) VALUES ($1, $2, $3, $4)", rig.Loans, "a", "Paid", []byte("2"))
		r.Publish(rig.Event("a", "3"))
		records := r.Drained()
		require.Equal(t, map[string][]string{"a": {"1", "2", "3"}}, rig.ValuesByKey(records))
		require.Equal(t, "2", records[1].Headers["ce_millraceposition"])
		require.Len(t, records[1].Headers["ce_id"], 36)
	})
}

func TestARowThatCouldNeverBeSentIsRefusedAtTheInsert(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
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
		require.Zero(t, r.Count("millrace_outbox"))
	})
}

func TestTheInsertNeedsOnlyTheRightToInsertFromAnySearchPath(t *testing.T) {
	r := rig.OnPostgres(t)
	role := "producer_" + strings.ToLower(rand.Text())
	r.Exec("CREATE ROLE " + role + "; GRANT INSERT ON millrace_outbox TO " + role)
	defer r.Exec("DROP OWNED BY " + role + "; DROP ROLE " + role)
	r.Exec("BEGIN; SET LOCAL ROLE " + role + `; SET LOCAL search_path = '';
		INSERT INTO public.millrace_outbox (topic, aggregate_key, type) SELECT 'loans', 'a', 'T' FROM generate_series(1, 130); COMMIT`)
	require.Equal(t, []string{"130"}, r.Column("SELECT position FROM millrace_aggregates"))
}

func TestTwoServicesShareADatabaseInSchemasOfTheirOwn(t *testing.T) {
	r := rig.OnPostgres(t)
	r.Exec("CREATE SCHEMA other")
	other := rig.New(t, r.Config.Database.URL+"&search_path="+url.QueryEscape("other,public"))
	other.Publish(rig.Event("a", "1"))
	require.Equal(t, 1, r.Count("other.millrace_outbox"))
	require.Zero(t, r.Count("public.millrace_outbox"))
	var stray string
	err := r.DB().QueryRow(`SELECT tablename FROM pg_tables WHERE schemaname = 'other' AND tablename !~ '^(millrace_|effects)'`).Scan(&stray)
	require.ErrorIs(t, err, sql.ErrNoRows, stray)
}
