package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/millrace/millrace/internal/store/pqconn"
)

// The dialects' names are also those of their folders of SQL.
const (
	postgresName = "postgres"
	sqliteName   = "sqlite"
)

const sqliteBusyTimeout = time.Minute

var errRolledBack = errors.New("SQLite rolled the transaction back after an interrupted or failed statement")

// dialect is what differs between the databases, apart from their SQL files.
type dialect interface {
	name() string
	fragments() fragments
	goose() goose.Dialect
	// prepared returns query in the form that a connection keeps prepared.
	prepared(query string) string
	// isolation is the level of a transaction that asks for none.
	isolation() sql.IsolationLevel
	hasReplicationSlots() bool
	writesConcurrently() bool
	// awaitTurn waits until this goroutine may write. The caller calls done afterwards.
	awaitTurn(ctx context.Context) (done func(), err error)
	classify(err error) fault
	// tokens splits a user's SQL, for transactionEnder.
	tokens() *regexp.Regexp
	// asRole calls statement while tx has role, if its session may take that.
	asRole(ctx context.Context, tx Statements, role string, statement func() error) error
	// awaitCommit commits, and stops waiting soon after ctx ends.
	awaitCommit(ctx context.Context, o *opening) error
	// trust is the outcome of a statement that committed by itself, and returned err.
	trust(ctx context.Context, err error) error
	// stillOpen fails if the database has ended tx without database/sql knowing.
	stillOpen(ctx context.Context, tx Statements) error
	announce(ctx context.Context, work Work) error
	listen(ctx context.Context, woken func(Work)) error
}

// findDialect asks the database what it is, since an adopted pool can have any driver.
func findDialect(ctx context.Context, p pools, url string, password pqconn.Password) (dialect, error) {
	// Only PostgreSQL has this function, and asking for it first spares its log a failed statement.
	_, notPostgres := p.db.ExecContext(ctx, "SELECT pg_backend_pid()")
	if notPostgres == nil {
		return postgres{db: p.db, url: url, password: password, server: p.server, lent: p.lent}, nil
	}
	var path string
	if err := p.db.QueryRowContext(ctx, "SELECT file FROM pragma_database_list WHERE name = 'main'").Scan(&path); err != nil {
		return nil, fmt.Errorf("the database is neither PostgreSQL nor SQLite: %w", errors.Join(notPostgres, err))
	}
	return newSQLite(path)
}
