package millracepgx_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/millracepgx"
)

// exampleTest stands in for the *testing.T that an example does not get.
type exampleTest struct {
	testing.TB
	cleanup func()
}

func (*exampleTest) Helper()             {}
func (*exampleTest) Fatal(args ...any)   { log.Fatal(args...) }
func (*exampleTest) Error(args ...any)   { log.Fatal(args...) }
func (t *exampleTest) Cleanup(fn func()) { t.cleanup = fn }

// exampleDatabase returns the URL of an empty PostgreSQL database.
func exampleDatabase() (url string, drop func()) {
	t := &exampleTest{}
	url = dbtest.Postgres(t)
	return url, t.cleanup
}

// openExampleService returns a migrated client on a pool, with a table of loans.
func openExampleService(ctx context.Context) (client *millrace.Client, pool *pgxpool.Pool, remove func()) {
	url, drop := exampleDatabase()
	pool, err := pgxpool.New(ctx, url)
	exitOn(err)
	cfg := millrace.DefaultConfig()
	cfg.Service = "lending"
	client, err = millrace.Open(ctx, cfg, millracepgx.WithPool(pool))
	exitOn(err)
	exitOn(client.Migrate(ctx))
	_, err = pool.Exec(ctx, `CREATE TABLE loans (id text PRIMARY KEY)`)
	exitOn(err)
	return client, pool, func() {
		exitOn(client.Close())
		pool.Close()
		drop()
	}
}

func printOutbox(ctx context.Context, pool *pgxpool.Pool) {
	var events string
	exitOn(pool.QueryRow(ctx, `SELECT string_agg(type || ' ' || aggregate_key, ', ') FROM millrace_outbox`).Scan(&events))
	fmt.Println(events)
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
