package inboxstore

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

// slowClock has statements and functions find a statement_timestamp that is a year behind before PostgreSQL's own.
const slowClock = `CREATE FUNCTION public.statement_timestamp() RETURNS timestamptz STABLE LANGUAGE sql AS $$ SELECT now() - interval '1 year' $$;
	DO $$ DECLARE name text; BEGIN
		FOR name IN SELECT oid::regprocedure FROM pg_proc WHERE starts_with(proname, 'millrace_') LOOP
			EXECUTE format('ALTER FUNCTION %s SET search_path = public, pg_catalog', name);
		END LOOP;
	END $$`

func TestInboxRowsAreNotBackdatedByADatabaseWhoseClockIsBehind(t *testing.T) {
	t.Parallel()
	c := &consumer{Store: storetest.Migrated(t, dbtest.Postgres(t)+"&search_path=public,pg_catalog"), t: t}
	storetest.Exec(t, c.Store, slowClock)
	olderThan := func(age string) []string {
		return storetest.Texts(t, c.Store, "SELECT event_id FROM millrace_inbox WHERE received_at < now() - $1::interval", age)
	}
	c.receive(1)
	c.receive(2, 3)
	c.receive(5)
	require.Empty(t, olderThan("1 hour"), "new rows")

	storetest.Exec(t, c.Store, "UPDATE millrace_inbox SET received_at = now() - interval '1 day'")
	c.receive(1, 2, 3, 4)
	require.Equal(t, []int64{1, 2, 3, 4, 5}, c.applied)
	require.Empty(t, olderThan("1 hour"), "repeats, and an event that has left its queue")

	c.receive(7)
	storetest.Exec(t, c.Store, "UPDATE millrace_inbox SET received_at = now()")
	c.receive(1, 6)
	require.Equal(t, []string{idAt(6)}, olderThan("4 minutes"), "a renewal has lowered a time")
}
