package millracepgx_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracepgx"
)

// One pool serves the service and Millrace, and outlives the client.
func ExampleWithPool() {
	ctx := context.Background()
	url, drop := exampleDatabase()
	defer drop()
	pool, err := pgxpool.New(ctx, url)
	exitOn(err)
	defer pool.Close()

	cfg := millrace.DefaultConfig()
	cfg.Service = "lending"
	client, err := millrace.Open(ctx, cfg, millracepgx.WithPool(pool))
	exitOn(err)
	exitOn(client.Migrate(ctx))
	exitOn(client.Close())
	fmt.Println("still open:", pool.Ping(ctx) == nil)
	// Output: still open: true
}

// Rows that pgx copies in commit with the command's event.
func ExampleNative() {
	ctx := context.Background()
	client, pool, remove := openExampleService(ctx)
	defer remove()

	exitOn(client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		db := millracepgx.Native(tx) // sqlc's New takes this
		copied, err := db.CopyFrom(ctx, pgx.Identifier{"loans"}, []string{"id"}, pgx.CopyFromRows([][]any{{"loan-1"}, {"loan-2"}}))
		if err != nil {
			return err
		}
		fmt.Println("copied:", copied)
		return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: "import-1", Type: "LoansImported"})
	}))
	printOutbox(ctx, pool)
	// Output:
	// copied: 2
	// LoansImported import-1
}

// An event exists only if the pgx transaction that published it commits.
func ExampleBind() {
	ctx := context.Background()
	client, pool, remove := openExampleService(ctx)
	defer remove()

	open := func(id string, verdict error) error {
		defer client.Wake()
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if err := millracepgx.Bind(client, tx).Publish(ctx, millrace.Event{Topic: "loans", Key: id, Type: "LoanOpened"}); err != nil {
				return err
			}
			return verdict
		})
	}
	fmt.Println(open("loan-1", errors.New("loan-1 is declined")))
	exitOn(open("loan-2", nil))
	printOutbox(ctx, pool)
	// Output:
	// loan-1 is declined
	// LoanOpened loan-2
}
