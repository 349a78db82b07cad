package pqconn

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"

	"github.com/lib/pq"
)

// TakesWrites asks whether a session is on a primary that accepts writes.
const TakesWrites = "SELECT NOT pg_is_in_recovery() AND current_setting('default_transaction_read_only') = 'off'"

// errBadURL leaves out its cause, since lib/pq's error quotes the password.
var errBadURL = errors.New("database.url is not a valid URL")

// Server is whichever PostgreSQL server an address leads to. Its connectors follow a failover together.
type Server struct {
	cfg    pq.Config
	census *census
}

// NewServer checks the address, and connects to nothing.
func NewServer(address string) (*Server, error) {
	cfg, err := pq.NewConfig(address)
	if parseErr := (*url.Error)(nil); errors.As(err, &parseErr) {
		return nil, errBadURL
	} else if err != nil {
		return nil, fmt.Errorf("database.url: %w", err)
	}
	cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, connectTimeout)
	cfg.ApplicationName = cmp.Or(cfg.ApplicationName, "millrace")
	return &Server{cfg: cfg, census: newCensus()}, nil
}

// PoolOptions describe the connections of one pool.
type PoolOptions struct {
	// OneRoundTrip sends a statement with its arguments. lib/pq otherwise takes two trips, between
	// which PgBouncer may change the session. It changes what a []byte means, so it is not for users' SQL.
	OneRoundTrip bool
	// Session is SQL that runs once on each connection that keeps statements prepared.
	Session string
	// BeforeBegin, if set, can refuse a transaction.
	BeforeBegin func(context.Context) error
}

// Connector returns the connector for one pool.
func (s *Server) Connector(opts PoolOptions) driver.Connector {
	cfg := s.cfg
	cfg.BinaryParameters = cfg.BinaryParameters || opts.OneRoundTrip
	return postgresConnector{cfg, opts, new(atomic.Int64), new(cancelRequests), newRedials(), s.census}
}
