package database_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const addAmount = "INSERT INTO amounts (amount) VALUES ($1) RETURNING *"

func withAmounts(t *testing.T, column string, tunings ...rig.Tuning) *rig.Rig {
	t.Helper()
	rig.NeedsOwnPool(t, "pgx keeps statements by itself")
	r := rig.OnPostgres(t, tunings...)
	r.Exec("CREATE TABLE amounts (amount " + column + ")")
	return r
}

func oneConnection(cfg *millrace.Config) { cfg.Database.MaxConnections = 1 }

// add hides the statement's failure behind a savepoint, as a function may.
func add(ctx context.Context, tx *millrace.Tx, amount any) error {
	if err := rig.ExecIn(ctx, tx, "SAVEPOINT adding"); err != nil {
		return err
	}
	rows, err := tx.QueryContext(ctx, addAmount, amount)
	if err != nil {
		_ = rig.ExecIn(ctx, tx, "ROLLBACK TO adding")
		return nil //nolint:nilerr // hiding the failure is the point
	}
	return errors.Join(rows.Err(), rows.Close())
}

// keepAdding repeats the statement until tx's session has it prepared, if it ever will.
func keepAdding(ctx context.Context, tx *millrace.Tx, amount any) (kept int, err error) {
	if err := errors.Join(add(ctx, tx, amount), add(ctx, tx, amount)); err != nil {
		return 0, err
	}
	return keptIn(ctx, tx)
}

func keptIn(ctx context.Context, tx *millrace.Tx) (kept int, err error) {
	err = tx.QueryRowContext(ctx, "SELECT count(*) FROM pg_prepared_statements WHERE statement NOT LIKE '%millrace%'").Scan(&kept)
	return kept, err
}

func TestARepeatedStatementIsKeptPreparedUnlessThatIsTurnedOff(t *testing.T) {
	for prepare, want := range map[bool]int{true: 1, false: 0} {
		t.Run(fmt.Sprint(prepare), func(t *testing.T) {
			r := withAmounts(t, "int", func(cfg *millrace.Config) { cfg.Database.Prepare = prepare })
			require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				kept, err := keepAdding(ctx, tx, 1)
				assert.Equal(t, want, kept)
				return err
			}))
		})
	}
}

func TestAConnectionKeepsABoundedNumberOfStatements(t *testing.T) {
	r := withAmounts(t, "int")
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		for i := range 2 * 300 {
			_, err := tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO amounts VALUES ($1 + %d)", i/2), 1)
			require.NoError(t, err)
		}
		kept, err := keptIn(ctx, tx)
		assert.Equal(t, 256, kept)
		return err
	}))
	require.Equal(t, 600, r.Count("amounts"))
}

func TestAChangedTableCostsAllConnectionsOneRetry(t *testing.T) {
	const connections = 3
	for change, amount := range map[string]any{
		"ALTER TABLE amounts ADD note text":                                  7,
		"ALTER TABLE amounts ALTER amount TYPE bigint":                       int64(1) << 40,
		"ALTER TABLE amounts ALTER amount TYPE text":                         "seven",
		"ALTER TABLE amounts ALTER amount TYPE jsonb USING to_jsonb(amount)": "7",
	} {
		t.Run(change, func(t *testing.T) {
			r := withAmounts(t, "int")
			onAll := func(fn func(context.Context, *millrace.Tx) error) {
				var commands, begun sync.WaitGroup
				begun.Add(connections)
				for range connections {
					commands.Go(func() {
						arrive := sync.OnceFunc(begun.Done)
						assert.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
							arrive()
							begun.Wait()
							return fn(ctx, tx)
						}))
					})
				}
				commands.Wait()
			}
			onAll(func(ctx context.Context, tx *millrace.Tx) error {
				_, err := keepAdding(ctx, tx, 1)
				return err
			})
			r.Exec("TRUNCATE amounts; " + change)

			calls := make(chan struct{}, 100)
			addNew := func(ctx context.Context, tx *millrace.Tx) error {
				calls <- struct{}{}
				return add(ctx, tx, amount)
			}
			require.NoError(t, r.Command(t.Context(), addNew))
			onAll(addNew)

			require.Equal(t, 1+connections, r.Count("amounts WHERE amount::text = $1", fmt.Sprint(amount)))
			require.LessOrEqual(t, len(calls), 2+connections)
		})
	}
}

func TestAValueThatIsReallyBadGetsTheDriversOwnError(t *testing.T) {
	r := withAmounts(t, "int")
	err := r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		if _, err := keepAdding(ctx, tx, 1); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, addAmount, "seven")
		return err
	})
	require.ErrorAs(t, err, new(*pq.Error))
	require.Zero(t, r.Count("amounts"))
}

func insertAmount(t *testing.T, r *rig.Rig, before, amount string) {
	t.Helper()
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		_, err := tx.ExecContext(ctx, before)
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO amounts VALUES ($1)", amount)
		}
		return err
	}))
}

func TestAnArgumentIsNeverReadAsItsColumnsOldLossyType(t *testing.T) {
	for _, c := range []struct{ old, change, amount string }{
		{"real", "numeric", "1234567.89"},
		{"timestamp", "timestamptz", "2020-01-01 12:00+05"},
		{"date", "timestamp", "2020-01-01 12:00"},
		{"mood", "new_mood USING amount::text::new_mood; DROP TYPE mood", "glad"},
	} {
		t.Run(c.old, func(t *testing.T) {
			r := withAmounts(t, "int", oneConnection)
			r.Exec("CREATE TYPE mood AS ENUM ('glad'); CREATE TYPE new_mood AS ENUM ('glad'); DROP TABLE amounts; CREATE TABLE amounts (amount " + c.old + ")")
			insertAmount(t, r, "SELECT", c.amount)
			insertAmount(t, r, "SELECT", c.amount)
			r.Exec("TRUNCATE amounts; ALTER TABLE amounts ALTER amount TYPE " + c.change)
			insertAmount(t, r, "SELECT", c.amount)
			require.Equal(t, 1, r.Count("amounts WHERE amount = $1", c.amount))
		})
	}
}

func TestAnArgumentSoonHasItsColumnsNewTypeThoughTheServerReportsNoChange(t *testing.T) {
	r := withAmounts(t, "int", oneConnection)
	insertAmount(t, r, "SELECT", "007")
	insertAmount(t, r, "SELECT", "007")
	r.Exec("ALTER TABLE amounts ALTER amount TYPE text")
	r.Await("the text as it was given", func() bool {
		insertAmount(t, r, "SELECT", "007")
		return r.Count("amounts WHERE amount = '007'") > 0
	})
}

func TestATenantsArgumentHasTheTypeOfThatTenantsColumn(t *testing.T) {
	for _, choice := range []string{"SET LOCAL search_path = other", "SELECT set_config('search_path', 'other', true)"} {
		t.Run(choice, func(t *testing.T) {
			r := withAmounts(t, "int", oneConnection)
			r.Exec("CREATE SCHEMA other; CREATE TABLE other.amounts (amount text)")
			insertAmount(t, r, "SELECT", "007")
			insertAmount(t, r, "SELECT", "007")
			insertAmount(t, r, choice, "007")
			require.Equal(t, 1, r.Count("other.amounts WHERE amount = '007'"))
		})
	}
}

func TestATimeInAStatementsTextIsReadAnewEachTime(t *testing.T) {
	r := withAmounts(t, "timestamptz", oneConnection)
	r.Exec("CREATE FUNCTION move_by(hours int) RETURNS text LANGUAGE sql AS $$ SELECT set_config('timezone', hours::text, true) $$")
	for time, query := range map[string]string{
		"now": "'now'", "a range from now": "lower('[now,)'::tstzrange)", "an array of now": "('{now}'::timestamptz[])[1]", "midnight": "'2020-01-01'",
	} {
		r.Exec("TRUNCATE amounts")
		for hours := range 4 {
			require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				_, zone := tx.ExecContext(ctx, "SELECT move_by($1)", hours)
				_, err := tx.ExecContext(ctx, "INSERT INTO amounts SELECT "+query+" WHERE $1", true)
				return errors.Join(zone, err)
			}))
		}
		require.Equal(t, 4, r.Count("(SELECT DISTINCT amount FROM amounts) AS times"), time)
	}
}

func TestAChangedTableDoesNotRunARequestsHandlerAgain(t *testing.T) {
	r := withAmounts(t, "int", oneConnection)
	calls := 0
	handler := r.Repeatable(func(*http.Request) string { return "ada" })(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		calls++
		assert.NoError(t, r.Command(req.Context(), func(ctx context.Context, tx *millrace.Tx) error { return add(ctx, tx, 1) }))
	}))
	for i := range 3 {
		if i == 2 {
			r.Exec("ALTER TABLE amounts ADD note text")
		}
		require.Equal(t, http.StatusOK, rig.Post(handler, "", "Idempotency-Key", fmt.Sprint("key-", i)).Code)
	}
	require.Equal(t, 3, calls)
	require.Equal(t, 3, r.Count("amounts"))
}

func TestAKeptStatementEndsWithItsCommandsContext(t *testing.T) {
	r := withAmounts(t, "int")
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		ended <- r.Command(ctx, func(ctx context.Context, tx *millrace.Tx) (err error) {
			for _, sleep := range []time.Duration{0, 0, time.Hour} {
				_, err = tx.ExecContext(ctx, "SELECT pg_sleep($1)", sleep.Seconds())
			}
			return err
		})
	}()
	const sleepers = "pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
	r.AwaitCount(1, sleepers)
	cancel()
	require.Error(t, rig.Receive(t, ended))
	r.AwaitCount(0, sleepers)
}
