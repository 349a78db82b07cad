package database_test

import (
	"bytes"
	"context"
	"database/sql"
	"io"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/netfault"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracepgx"
)

// failingPooler passes everything on, but puts answer, once it is set, in the place of a commit's success.
type failingPooler struct{ answer *atomic.Pointer[[]byte] }

func (failingPooler) NextRequest(client io.Reader) ([]byte, error) {
	chunk := make([]byte, 32<<10)
	n, err := client.Read(chunk)
	return chunk[:n], err
}

func (p failingPooler) NextReply(server io.Reader) ([]byte, error) {
	reply, err := p.NextRequest(server)
	if answer := p.answer.Load(); answer != nil {
		reply = bytes.Replace(reply, []byte("C\x00\x00\x00\x0bCOMMIT\x00"), *answer, 1)
	}
	return reply, err
}

func TestAPoolersErrorAfterItPassedTheCommitOnLeavesTheOutcomeUnknown(t *testing.T) {
	direct, answer := rig.OnPostgres(t), &atomic.Pointer[[]byte]{}
	address, err := url.Parse(direct.Config.Database.URL)
	require.NoError(t, err)
	pooler, err := netfault.StartProtocol(address.Host, func() netfault.Protocol { return failingPooler{answer} })
	require.NoError(t, err)
	t.Cleanup(pooler.Close)
	address.Host = pooler.Addr()
	r := rig.Open(t, address.String())
	db := sql.OpenDB(stdlib.GetPoolConnector(r.Pool(2)))
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	for driver, client := range map[string]*rig.Rig{"own": r, "pgx": r.Replica(millracepgx.WithPool(r.Pool(2))), "WithDB": r.Replica(millrace.WithDB(db))} {
		for _, failure := range []pgproto3.ErrorResponse{{Severity: "FATAL", Code: "XX000"}, {Severity: "ERROR", Code: "XX000"}, {Severity: "FATAL", Code: "40001"}} {
			encoded, err := failure.Encode(nil)
			require.NoError(t, err)
			answer.Store(&encoded)
			key := driver + " " + failure.Severity + " " + failure.Code
			err = client.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error { return rig.Apply(ctx, tx, rig.Event(key, "1")) })
			assert.ErrorIs(t, err, millrace.ErrCommitUnknown, key)
			assert.Len(t, direct.Effects(key), 1, key)
		}
	}
}

func TestASchemaThatAPoolerDropsIsAnErrorWhoseRemedyWorks(t *testing.T) {
	direct := rig.OnPostgres(t)
	direct.Exec("CREATE SCHEMA billing")
	behindNewPooler := func(parameter string) millrace.Config {
		bouncer, err := dbtest.StartPgBouncer(t.Context(), direct.Config.Database.URL, smallPool, "ignore_startup_parameters = search_path, options")
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, bouncer.Close()) })
		cfg := direct.Config
		cfg.Database.URL = bouncer.URL() + "&" + parameter
		return cfg
	}
	const remedy = "ALTER ROLE CURRENT_USER SET search_path"
	for _, parameter := range []string{"schema=billing", "schema=missing", "options=-c%20search_path%3Dbilling"} {
		_, err := millrace.Open(t.Context(), behindNewPooler(parameter))
		require.ErrorContains(t, err, remedy, parameter)
	}
	onPgx := &rig.Rig{T: t, Config: behindNewPooler("search_path=billing&binary_parameters=yes")}
	_, err := millrace.Open(t.Context(), onPgx.Config, millracepgx.WithPool(onPgx.Pool(2)))
	require.ErrorContains(t, err, remedy)

	rig.Connect(t, behindNewPooler("search_path=public")) // which the sessions have anyway
	// Other tests share the role.
	direct.Exec("ALTER ROLE CURRENT_USER IN DATABASE " + direct.Column("SELECT quote_ident(current_database())")[0] + " SET search_path = billing")
	require.NoError(t, rig.Connect(t, behindNewPooler("search_path=billing")).Migrate(t.Context()))
	require.Zero(t, direct.Count("billing.millrace_outbox"))
}
