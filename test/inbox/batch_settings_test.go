package inbox_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracepgx"
)

const cannotShare = "cannot share a transaction"

// tenantSchema notes, at the commit, the settings that each effect commits under. It has many ways to choose a tenant.
const tenantSchema = `
CREATE FUNCTION settings() RETURNS text LANGUAGE sql AS $$ SELECT concat_ws(' ', nullif(current_setting('app.tenant', true), ''),
	current_setting('app.pool', true), current_setting('TimeZone'), current_user, current_setting('search_path')) $$;
CREATE TABLE commits (value text, settings text);
GRANT ALL ON effects, commits TO PUBLIC;
CREATE FUNCTION note_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	INSERT INTO commits VALUES (NEW.value, settings()); UPDATE commits SET value = value WHERE false; RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER note AFTER INSERT ON effects DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_commit();

CREATE FUNCTION enter() RETURNS int LANGUAGE plpgsql AS $$ BEGIN -- the tenant
	SET LOCAL app.tenant = 'acme'; RETURN 1; END $$;
CREATE FUNCTION "Outer One"() RETURNS int LANGUAGE sql AS 'SELECT enter()';
CREATE FUNCTION dynamic() RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'SE' || 'T LOCAL app.tenant = acme'; END $$;
CREATE FUNCTION stay() RETURNS int LANGUAGE plpgsql AS $$ BEGIN SET app.tenant = 'acme'; RETURN 1; END $$;
CREATE FUNCTION stay_too() RETURNS text LANGUAGE sql AS $$ SELECT '--', set_config('app.tenant', 'acme', false) LIMIT 1; SELECT '' $$;
CREATE FUNCTION label(effects) RETURNS int LANGUAGE sql AS 'SELECT enter()';
CREATE FUNCTION harmless() RETURNS int LANGUAGE plpgsql AS $$ BEGIN -- don't execute enter()
	RETURN 1; /* nor set_config */ END $$;
CREATE VIEW chosen AS SELECT set_config('app.tenant', 'acme', true);
CREATE TABLE defaulted (n int DEFAULT enter());
CREATE FUNCTION on_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM enter(); RETURN NULL; END $$;
CREATE TABLE parents (n int PRIMARY KEY);
CREATE TABLE children (n int REFERENCES parents ON DELETE CASCADE);
CREATE TRIGGER change AFTER DELETE ON children EXECUTE FUNCTION on_change();
CREATE TABLE whole (n int) PARTITION BY LIST (n);
CREATE TABLE part PARTITION OF whole DEFAULT;
CREATE TRIGGER change AFTER INSERT ON part FOR EACH ROW EXECUTE FUNCTION on_change()`

type execFunc = func(ctx context.Context, tx *millrace.Tx, statement string) error

// settingOnThird runs statement in the event a-3 only.
func settingOnThird(exec execFunc, statement string) eventFunc {
	return func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if e.ID == "a-3" {
			if err := exec(ctx, tx, statement); err != nil {
				return err
			}
		}
		return rig.Apply(ctx, tx, e)
	}
}

// requireOnlyThirdDiffers feeds the consumer that start starts. It returns the settings of the other events.
func (l *lane) requireOnlyThirdDiffers(start func()) string {
	l.open("a")
	l.write(rounds(8, "a")...)
	start()
	l.awaitExactly(rounds(8, "a")...)
	others := l.Column("SELECT DISTINCT settings FROM commits WHERE value <> 'a-3'")
	require.Len(l.T, others, 1)
	require.NotEqual(l.T, others, l.Column("SELECT settings FROM commits WHERE value = 'a-3'"))
	l.AwaitLog(cannotShare)
	return others[0]
}

func tenantLane(t *testing.T) *lane {
	l := newLane(rig.OnPostgres(t))
	l.Exec(tenantSchema)
	return l
}

func TestWhatAnEventSetsHoldsForItAloneUpToTheCommit(t *testing.T) {
	t.Parallel()
	for name, statement := range map[string]string{
		"search path": "SET LOCAL search_path = tenant, public",
		"role":        "SELECT 1; /* now */ set local role pg_monitor",
		"time zone":   "SET LOCAL TIME ZONE 'Asia/Tokyo'",
		"set_config":  "SELECT pg_catalog.SET_CONFIG('app.' || 'tenant', 'acme', true)",
		"function":    `SELECT "Outer One"()`,
		"dynamic SQL": "SELECT dynamic()",
		"attribute":   "SELECT e.label FROM effects e",
		"in a string": "SELECT query_to_xml('SELECT enter()', true, true, '')",
		"view":        "TABLE chosen",
		"default":     "INSERT INTO defaulted DEFAULT VALUES",
		"cascade":     "INSERT INTO parents VALUES (1); DELETE FROM parents",
		"partition":   "INSERT INTO whole VALUES (1)",
	} {
		t.Run(name, func(t *testing.T) {
			l := tenantLane(t)
			l.requireOnlyThirdDiffers(func() { l.consume(batched, settingOnThird(rig.ExecIn, statement), millrace.HandlerAttempts(1)) })
		})
	}
}

func TestSettingsStayWithTheirEventOnEveryWayToTheDatabase(t *testing.T) {
	t.Parallel()
	t.Run("router", func(t *testing.T) {
		l := tenantLane(t)
		l.requireOnlyThirdDiffers(func() {
			router, set := l.NewRouter(), settingOnThird(rig.ExecIn, "SELECT enter()")
			router.AddConsumerHandler("ledger", l.Topic, l.NewSubscriber("ledger", millrace.HandlerBatch(50)),
				rig.AsWatermillHandler(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
					if string(e.Payload) == opener {
						time.Sleep(150 * time.Millisecond)
						return nil
					}
					return set(ctx, tx, e)
				}))
			l.StartRouter(router)
		})
	})
	t.Run("WithDB, whose sessions have settings of their own", func(t *testing.T) {
		l := tenantLane(t)
		db := l.oneConnection()
		_, err := db.ExecContext(t.Context(), "SET app.pool = mine")
		require.NoError(t, err)
		require.Contains(t, l.requireOnlyThirdDiffers(l.starter(settingOnThird(rig.ExecIn, "SELECT enter()"), millrace.WithDB(db))), "mine")
	})
	for name, exec := range map[string]execFunc{
		"Native's Exec": func(ctx context.Context, tx *millrace.Tx, _ string) error {
			_, err := millracepgx.Native(tx).Exec(ctx, "SELECT enter()")
			return err
		},
		"Native's CopyFrom": func(ctx context.Context, tx *millrace.Tx, _ string) error {
			_, err := millracepgx.Native(tx).CopyFrom(ctx, pgx.Identifier{"whole"}, []string{"n"}, pgx.CopyFromRows([][]any{{1}}))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := tenantLane(t)
			l.requireOnlyThirdDiffers(l.starter(settingOnThird(exec, ""), millracepgx.WithPool(l.Pool(4))))
		})
	}
}

func (l *lane) starter(fn eventFunc, pool millrace.Option) func() {
	return func() {
		replica := l.Replica(pool)
		l.register(replica, batched, fn, millrace.HandlerAttempts(1))
		replica.Start()
	}
}

func TestAHandlerKeepsItsBatchesUntilItsFunctionStartsToSetSomething(t *testing.T) {
	l := tenantLane(t)
	l.Exec("CREATE FUNCTION hook() RETURNS int LANGUAGE sql AS 'SELECT 1'")
	l.open("b")
	l.write(rounds(8, "b")...)
	l.consume(batched, settingOnThird(rig.ExecIn, "SELECT hook()"), millrace.HandlerAttempts(1))
	l.awaitExactly(rounds(8, "b")...)
	require.Less(t, l.Count("(SELECT DISTINCT xmin::text FROM effects) AS transactions"), 8)
	require.NotContains(t, l.Logs.String(), cannotShare)

	l.Exec("DELETE FROM effects; CREATE OR REPLACE FUNCTION hook() RETURNS int LANGUAGE sql AS 'SELECT enter()'")
	l.open("a")
	l.write(rounds(8, "a")...)
	l.awaitExactly(rounds(8, "a")...)
	require.Equal(t, []string{"a-3"}, l.Column("SELECT value FROM commits WHERE settings LIKE 'acme%'"))
}

func TestOneEventsDeferredConstraintsExcuseNoOther(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		l, deferring, deferrable := newLane(r), "PRAGMA defer_foreign_keys = ON", ""
		if l.IsPostgres() {
			deferring, deferrable = "SET CONSTRAINTS ALL DEFERRED", "DEFERRABLE"
		}
		l.Exec("CREATE TABLE parents (id text PRIMARY KEY); CREATE TABLE children (id text REFERENCES parents " + deferrable + ")")
		l.open("a")
		l.write(rounds(4, "a")...)
		apply := settingOnThird(rig.ExecIn, deferring)
		l.consume(batched, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if err := apply(ctx, tx, e); err != nil || e.ID < "a-3" {
				return err
			}
			return rig.ExecIn(ctx, tx, fmt.Sprintf("INSERT INTO children VALUES ('%s'); INSERT INTO parents VALUES ('%[1]s')", e.ID))
		}, millrace.HandlerAttempts(1))
		l.awaitEnd()
		l.awaitExactly(rounds(3, "a")...)
		require.Equal(t, []string{"a-4"}, l.Column("SELECT event_id FROM millrace_parked"))
	}, rig.RetriedByHand)
}

func TestWhatAnEventSetsForItsSessionHoldsForItAlone(t *testing.T) {
	t.Parallel()
	for _, statement := range []string{"SET search_path = tenant, public", "SELECT stay()", "SELECT stay_too()"} {
		t.Run(statement, func(t *testing.T) {
			l := tenantLane(t)
			l.requireOnlyThirdDiffers(l.starter(settingOnThird(rig.ExecIn, statement), millrace.WithDB(l.oneConnection())))
		})
	}
}

func (l *lane) oneConnection() *sql.DB {
	db, err := sql.Open("postgres", l.Config.Database.URL)
	require.NoError(l.T, err)
	l.T.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	return db
}

func TestOnlyASettingForTheSessionCostsItsConnection(t *testing.T) {
	l := tenantLane(t)
	for name, client := range map[string]*rig.Rig{
		"own pool": l.Replica(), "WithDB": l.Replica(millrace.WithDB(l.oneConnection())), "pgx": l.Replica(millracepgx.WithPool(l.Pool(2))),
	} {
		for statement, lasts := range map[string]bool{
			"SELECT 1; /* now */ set role pg_monitor":                              true,
			"SELECT set_config('app.tenant', current_setting('a.b', true), false)": true,
			"DO $$ BEGIN SET app.tenant = acme; END $$":                            true,
			"DO $$ BEGIN SET LOCAL app.tenant = acme; END $$":                      false,
			"SET LOCAL app.tenant = acme; SET CONSTRAINTS ALL DEFERRED":            false,
			"SELECT set_config('app.tenant', lower('A)'), true)":                   false,
			"UPDATE commits SET value = '; SET ROLE x'":                            false,
		} {
			var session int
			require.NoError(t, client.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				if err := tx.QueryRowContext(ctx, "SELECT pg_backend_pid()").Scan(&session); err != nil {
					return err
				}
				return rig.ExecIn(ctx, tx, statement)
			}))
			open := func() bool { return l.Count(fmt.Sprint("pg_stat_activity WHERE pid = ", session)) == 1 }
			if lasts {
				l.Await(name+" to close the connection after "+statement, func() bool { return !open() })
			} else {
				require.NoError(t, client.Command(t.Context(), func(context.Context, *millrace.Tx) error { return nil }))
				require.True(t, open(), "%s: %s", name, statement)
			}
		}
	}
}

func TestAHandlerThatOnlyMentionsSettingsKeepsItsBatches(t *testing.T) {
	l := tenantLane(t)
	l.open("a")
	l.write(rounds(8, "a")...)
	const mentions = "SELECT harmless(), 'enter() set_config' AS dynamic /* chosen */ -- whole"
	l.consume(batched, settingOnThird(rig.ExecIn, mentions), millrace.HandlerAttempts(1))
	l.awaitExactly(rounds(8, "a")...)
	require.Less(t, l.Count("(SELECT DISTINCT xmin::text FROM effects) AS transactions"), 8)
	require.NotContains(t, l.Logs.String(), cannotShare)
}
