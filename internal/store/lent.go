package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"log/slog"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store/pqconn"
)

// ErrConnectionLost marks the error of a lent connection that its driver has closed.
var ErrConnectionLost = errors.New("the connection is lost")

// ErrPooled is why nothing listens behind a pooler.
var ErrPooled = pqconn.ErrPooled

// LentPool is a user's PostgreSQL pool that is no *sql.DB.
type LentPool interface {
	// Size fails if the pool cannot serve.
	Size() (int, error)
	// Connectors' connections go back to the pool when they are closed. Their BeginTx calls Beginning.
	// own is for Millrace's statements: it keeps no plans, and gives a connection even while the pool is full.
	Connectors() (users, own driver.Connector, err error)
	// Listen calls ready once it listens, and heard for each notification, until ctx ends or it fails.
	// Behind a pooler it returns ErrPooled.
	Listen(ctx context.Context, channel string, ready func(), heard func(payload string)) error
	// Login returns two of the parameters that its connections log in with.
	Login() (searchPath, options string)
	// OnSearchPath returns a pool like this one whose sessions have that search_path. The caller calls done afterwards.
	OnSearchPath(ctx context.Context, path string) (pool LentPool, done func(), err error)
}

// Session is one transaction, as a lent connection has it.
type Session interface {
	// HangUp closes the socket, unless the transaction has ended. Any goroutine may call it.
	HangUp()
	// Discard has the connection closed after the transaction, so that its pool cannot lend it again.
	Discard()
}

type sessionKey struct{}

// Beginning gives session to the store, if that is who begins it. It fails where transactions are forbidden.
func Beginning(ctx context.Context, session Session) error {
	if o, ours := ctx.Value(sessionKey{}).(*opening); ours {
		o.session, o.control.HangUp = session, session.HangUp
	}
	return forbidden(ctx)
}

// CommitNotice returns an error if a notice from this routine of the server's puts a commit in doubt.
func CommitNotice(routine string) error {
	if routine == pqconn.StandbyRoutine {
		return pqconn.ErrUnreplicated
	}
	return nil
}

// Borrow uses a lent pool. It keeps no connection idle, so the pool's owner can have them all.
func Borrow(ctx context.Context, lent LentPool, cfg config.Database, log *slog.Logger) (*Store, error) {
	size, err := lent.Size()
	if err != nil {
		return nil, err
	}
	cfg.URL, cfg.PasswordFile = "", "" // they are for the tool
	forUsers, forUs, err := lent.Connectors()
	if err != nil {
		return nil, err
	}
	open := func(connector driver.Connector) *sql.DB {
		db := sql.OpenDB(connector)
		db.SetMaxIdleConns(0)
		return db
	}
	own := open(forUs)
	return newOwningStore(ctx, pools{users: open(forUsers), forwarding: own, db: own, lent: lent, lentSize: size}, cfg, log)
}

// Session is nil unless tx is on a lent pool, or was given one by TakeOver.
func (tx *Tx) Session() Session { return tx.session }

// TakeOver makes a bound tx run Millrace's statements on foreign, and refuse the user's with refusal.
func (tx *Tx) TakeOver(foreign Statements, session Session, refusal error) {
	tx.sql, tx.session, tx.refusal = foreign, session, refusal
	if tx.store.dialect.name() != postgresName {
		tx.broken.Store(&breakage{cause: errors.New("the transaction is on PostgreSQL, but the client is on SQLite")})
	}
}

// Admit fails unless a user's query may run on tx's session.
func (tx *Tx) Admit(ctx context.Context, query string) error {
	tx.foresee(ctx, query)
	return tx.admit(ctx, query)
}

// failedRow returns a row whose Scan fails with err, which only a query can make.
func failedRow(err error) *sql.Row {
	db := sql.OpenDB(failingConnector{err})
	defer db.Close()
	return db.QueryRowContext(context.Background(), "")
}

type failingConnector struct{ err error }

func (c failingConnector) Connect(context.Context) (driver.Conn, error) { return nil, c.err }

func (failingConnector) Driver() driver.Driver { return nil }
