// Package store is Millrace's way to PostgreSQL and SQLite: pools, transactions, dialects and migrations.
// Each feature keeps its queries in a folder of its own below this one.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"github.com/millrace/millrace/internal/config"
)

// Store is Millrace's view of one service's database.
type Store struct {
	// Pool serves Millrace's own statements, and Frequent those that the forwarder, the inbox and runs make in every round.
	Pool
	Frequent Pool

	pools
	shares   poolShares
	spare    *spare
	ownsDB   bool
	cfg      config.Database
	log      *slog.Logger
	dialect  dialect
	location atomic.Pointer[location]
	catalog  atomic.Pointer[catalog] // nil until a transaction is shared
	// usersSetRoles is set once a user's role has been denied one of our statements.
	usersSetRoles atomic.Bool
	sweeps        sweeps
	stopFollowing func()
	schemaKnown   atomic.Bool
}

// Open connects to the database that cfg names.
func Open(ctx context.Context, cfg config.Database, log *slog.Logger, opts ...Option) (*Store, error) {
	opened, err := openPools(cfg, log, opts)
	if err != nil {
		return nil, err
	}
	return newOwningStore(ctx, opened, cfg, log, opts...)
}

func newOwningStore(ctx context.Context, opened pools, cfg config.Database, log *slog.Logger, opts ...Option) (*Store, error) {
	s, err := newStore(ctx, opened, cfg, log, opts...)
	if err != nil {
		return nil, errors.Join(err, opened.close())
	}
	s.ownsDB, s.stopFollowing = true, opened.followPrimary()
	return s, nil
}

// OpenExisting is Open, but leaves no empty SQLite file where a relative path has gone astray.
func OpenExisting(ctx context.Context, cfg config.Database, log *slog.Logger) (*Store, error) {
	if path, ok := config.SQLitePath(cfg.URL); ok {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("database.url: %w: check the working directory, or run `millrace migrate`", err)
		}
	}
	return Open(ctx, cfg, log)
}

// Adopt uses a pool that the caller owns, whichever driver it has.
func Adopt(ctx context.Context, db *sql.DB, cfg config.Database, log *slog.Logger, opts ...Option) (*Store, error) {
	s, err := newStore(ctx, onePool(db), cfg, log, opts...)
	if limit := db.Stats().MaxOpenConnections; err == nil && limit >= spareFrom && s.dialect.writesConcurrently() {
		s.spare, s.shares = newSpare(), newPoolShares(limit-1, cfg.MaxConnections)
	}
	return s, err
}

func newStore(ctx context.Context, p pools, cfg config.Database, log *slog.Logger, opts ...Option) (*Store, error) {
	password, err := findPassword(cfg, opts)
	if err != nil {
		return nil, err
	}
	db := p.db
	if err := connect(ctx, db); err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	s := &Store{pools: p, shares: newPoolShares(cmp.Or(p.lentSize, p.users.Stats().MaxOpenConnections), cfg.MaxConnections), cfg: cfg, log: log}
	s.sweeps.last = map[*sql.DB]sweep{}
	if s.dialect, err = findDialect(ctx, p, cfg.URL, password); err != nil {
		return nil, err
	}
	s.Pool, s.Frequent = Pool{s, p.db}, Pool{s, p.forwarding}
	s.location.Store(&location{})
	if err := s.checkSearchPath(ctx); err != nil {
		return nil, err
	}
	return s, s.locate(ctx, s)
}

// DB returns the users' pool.
func (s *Store) DB() *sql.DB { return s.users }

// Description names the database for people to read. Code asks for the capability that it needs.
func (s *Store) Description() string { return s.dialect.name() }

// Close closes the pool, unless it was adopted.
func (s *Store) Close() error {
	if !s.ownsDB {
		return nil
	}
	s.stopFollowing()
	return s.close()
}

// SchemaKnown reports, without asking the database, whether a check of the schema has passed.
func (s *Store) SchemaKnown() bool { return s.schemaKnown.Load() }

// HasReplicationSlots reports whether the database has the log that LoggedRows and SlotPosition read.
func (s *Store) HasReplicationSlots() bool { return s.dialect.hasReplicationSlots() }

// HasFunctions reports whether the schema has functions, which do several steps in one round trip.
func (s *Store) HasFunctions() bool { return s.dialect.name() == postgresName }
