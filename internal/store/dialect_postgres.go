package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"regexp"
	"strings"

	"github.com/pressly/goose/v3"

	"github.com/millrace/millrace/internal/store/pqconn"
)

const notifyChannel = "millrace"

type postgres struct {
	db       *sql.DB
	url      string
	password pqconn.Password
	server   *pqconn.Server // nil for an adopted pool
	lent     LentPool
}

func (postgres) name() string { return postgresName }

func (postgres) goose() goose.Dialect { return goose.DialectPostgres }

func (postgres) prepared(query string) string { return pqconn.Prepared(query) }

// isolation does not depend on the server's default.
func (postgres) isolation() sql.IsolationLevel { return sql.LevelReadCommitted }

func (postgres) hasReplicationSlots() bool { return true }

func (postgres) awaitTurn(context.Context) (done func(), err error) { return func() {}, nil }

func (postgres) fragments() fragments {
	return fragments{
		greatest:         "greatest",
		now:              "statement_timestamp()",
		after:            "(statement_timestamp() + make_interval(secs => %s))",
		before:           "(statement_timestamp() - make_interval(secs => %s))",
		among:            "= ANY (ARRAY(SELECT jsonb_array_elements_text(%s::jsonb)::bigint))",
		amongTexts:       "IN (SELECT jsonb_array_elements_text(%s::jsonb))",
		inRows:           "= ANY (ARRAY(",
		endRows:          "))",
		elements:         "jsonb_array_elements(%s::jsonb)",
		skipLocked:       "FOR UPDATE SKIP LOCKED",
		skipFsync:        "(SELECT set_config('synchronous_commit', 'off', true) = 'off')",
		skipFsyncIfAlone: "(SELECT CASE current_setting('synchronous_standby_names') WHEN '' THEN set_config('synchronous_commit', 'off', true) = 'off' ELSE true END)",
		lastSeq:          "(SELECT last_value FROM millrace_outbox_seq)",
		unsettled:        "num_nonnulls(sent_at, skipped_at) = 0",
	}
}

func (postgres) classify(err error) fault {
	if errors.Is(err, pqconn.ErrNoConnection) {
		return faultOutage
	} else if errors.Is(err, pqconn.ErrStale) {
		return faultUnprepared
	}
	var server interface{ SQLState() string } // lib/pq's and pgx's errors alike
	if errors.As(err, &server) {
		code := server.SQLState()
		switch {
		case code == "40001", code == "40P01":
			return faultConflict
		case code == "55P03":
			return faultLocked
		case code == "42501":
			return faultDenied
		case code == "26000":
			return faultUnprepared
		case code == "25006", code == "0A000": // the second is a standby's answer to BEGIN READ WRITE
			return faultReadOnly
		case code == "08P01": // PgBouncer's word for any trouble, and the server's for a wrong number of arguments
			return faultConnection
		case code == "53400": // a limit such as temp_file_limit, which the statement itself passed
			return faultOther
		// Lost connections, exhausted resources, shutdown, I/O, an idle timeout.
		case strings.HasPrefix(code, "08"), strings.HasPrefix(code, "53"), strings.HasPrefix(code, "57P"),
			strings.HasPrefix(code, "58"), code == "25P03":
			return faultOutage
		}
		return faultOther
	} else if errors.Is(err, pqconn.ErrUnreplicated) {
		return faultOutage
	}
	var network *net.OpError
	if errors.As(err, &network) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, ErrConnectionLost) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return faultConnection
	}
	return faultOther
}

func (postgres) tokens() *regexp.Regexp { return postgresToken }

// takeRole returns the role that it has replaced, or null. It leaves alone a session that may not take $1.
const takeRole = `WITH was AS MATERIALIZED (SELECT current_setting('role') AS role)
	SELECT CASE WHEN current_user = $1::name OR NOT pg_has_role(session_user, $1::name, 'MEMBER') THEN NULL
		WHEN set_config('role', $1::text, true) IS NOT NULL THEN was.role END FROM was`

func (postgres) asRole(ctx context.Context, tx Statements, role string, statement func() error) error {
	var users sql.NullString
	if err := tx.QueryRowContext(ctx, takeRole, role).Scan(&users); err != nil {
		return err
	}
	err := statement()
	if users.Valid {
		// The user's SQL must never go on under our role. If this fails, so has the transaction.
		if _, failed := tx.ExecContext(context.WithoutCancel(ctx), "SELECT set_config('role', $1, true)", users.String); err == nil {
			err = failed
		}
	}
	return err
}

// trust doubts a success that a cancel may have caused, by ending the wait for the standby.
func (postgres) trust(ctx context.Context, err error) error { return cmp.Or(err, context.Cause(ctx)) }

// stillOpen has nothing to do: PostgreSQL itself refuses work in a failed transaction.
func (postgres) stillOpen(context.Context, Statements) error { return nil }

func (p postgres) announce(ctx context.Context, work Work) error {
	_, err := p.db.ExecContext(ctx, "SELECT pg_notify($1, $2), "+p.fragments().skipFsync, notifyChannel, string(work))
	return err
}

func (p postgres) listen(ctx context.Context, woken func(Work)) error {
	ready, heard := func() { wakeAll(woken) }, func(payload string) { woken(Work(payload)) }
	if p.lent != nil {
		return p.lent.Listen(ctx, notifyChannel, ready, heard)
	}
	if p.url == "" { // an adopted pool does not say how to open a connection of our own
		<-ctx.Done()
		return nil
	}
	if p.server != nil { // a connection to the old primary may never say that it is gone
		var stop context.CancelFunc
		ctx, stop = context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(p.server.WhilePrimary(), stop)()
	}
	return pqconn.Listen(ctx, p.url, p.password, notifyChannel, ready, heard)
}

func (postgres) writesConcurrently() bool { return true }
