// Package pqconn holds every workaround for lib/pq, and is the only part of the library that imports it.
// A user's module can select a newer lib/pq than ours, so whatever its API does not promise is checked at run time.
package pqconn

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lib/pq"
)

// TakesWrites asks whether a session is on a primary that accepts writes.
const TakesWrites = "SELECT NOT pg_is_in_recovery() AND current_setting('default_transaction_read_only') = 'off'"

// errBadURL leaves out its cause, since lib/pq's error quotes the password.
var errBadURL = errors.New("database.url is not a valid URL")

// Server is whichever PostgreSQL server an address leads to. Its connectors follow a failover together.
type Server struct {
	cfg      pq.Config
	password Password
	// lastHost is the host:port that the last connection reached.
	lastHost atomic.Pointer[string]
	open     *openLines
	// pooled is set if the last connection reached a pooler.
	pooled atomic.Bool
	// staleAt is when a kept statement last failed with ErrStale.
	staleAt atomic.Pointer[time.Time]
	// warnOfNoPID logs once.
	warnOfNoPID func()
}

// NewServer checks the address, and connects to nothing.
func NewServer(address string, password Password, log *slog.Logger) (*Server, error) {
	parsed, err := translate(address)
	if err != nil {
		return nil, err
	}
	cfg, err := readAddress(parsed)
	if err != nil {
		return nil, err
	}
	if lacksAuthority(cfg) {
		log.Warn("the file that sslrootcert names cannot be found, so the database's certificate is not checked: " +
			"correct the path, and write sslmode=verify-full")
	}
	cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, connectTimeout)
	cfg.ApplicationName = cmp.Or(cfg.ApplicationName, "millrace")
	s := &Server{cfg: cfg, password: password, open: newOpenLines(), warnOfNoPID: sync.OnceFunc(func() {
		log.Warn("this version of lib/pq hides its process id, so Millrace assumes a pooler and keeps no statement " +
			"prepared, which is slower: upgrade Millrace, or use the lib/pq that its go.mod names")
	})}
	s.staleAt.Store(new(time.Time))
	return s, nil
}

// lacksAuthority reports whether lib/pq will pass over a missing sslrootcert without a word.
func lacksAuthority(cfg pq.Config) bool {
	if cfg.SSLRootCert == "" || cfg.SSLInline || cfg.SSLMode != pq.SSLModeRequire {
		return false
	}
	_, err := os.Stat(cfg.SSLRootCert)
	return err != nil
}

// PoolOptions describe the connections of one pool.
type PoolOptions struct {
	// OneRoundTrip sends a statement with its arguments. lib/pq otherwise takes two trips, between
	// which PgBouncer may change the session. It changes what a []byte means, so it is not for users' SQL.
	OneRoundTrip bool
	// Unprepared keeps no statement prepared, as behind a pooler.
	Unprepared bool
	// Session is SQL that runs once on each connection that keeps statements prepared.
	Session string
	// BeforeBegin, if set, can refuse a transaction.
	BeforeBegin func(context.Context) error
}

// Connector returns the connector for one pool.
func (s *Server) Connector(opts PoolOptions) driver.Connector {
	cfg := s.cfg
	cfg.BinaryParameters = cfg.BinaryParameters || opts.OneRoundTrip
	return poolConnector{cfg, opts, new(atomic.Int64), new(cancelRequests), newRedials(), s}
}
