package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/wait"
)

// ownConnections is the size of the pool for Millrace's own statements on PostgreSQL.
const ownConnections = 5

// openPools returns the users' pool, and one for claims and heartbeats, which users' work
// must not starve. On SQLite, where one transaction is open at a time, they are the same.
func openPools(cfg config.Database) (users, own *sql.DB, err error) {
	if cfg.URL == "" {
		return nil, nil, errors.New("database.url is empty: set it, or bring a *sql.DB")
	}
	if path, ok := cfg.SQLitePath(); ok {
		connector, err := sqliteConnector(path)
		if err != nil {
			return nil, nil, err
		}
		users = newPool(guardedConnector{connector}, cfg.MaxConnections)
		return users, users, nil
	}
	forUsers, err := newPostgresConnector(cfg.URL, false)
	if err != nil {
		return nil, nil, err
	}
	forUs, err := newPostgresConnector(cfg.URL, true)
	if err != nil {
		return nil, nil, err
	}
	return newPool(forUsers, cfg.MaxConnections), newPool(forUs, ownConnections), nil
}

func newPool(connector driver.Connector, size int) *sql.DB {
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(5 * time.Minute)
	return db
}

// connect makes the first connection. Processes that switch a new SQLite file to WAL
// together get SQLITE_BUSY at once, whatever their busy timeout.
func connect(ctx context.Context, db *sql.DB) error {
	backoff := config.Backoff{Min: 5 * time.Millisecond, Max: 200 * time.Millisecond}
	for failures := 1; ; failures++ {
		err := db.PingContext(ctx)
		if !sqliteBusy(err) || failures == 20 || !wait.Sleep(ctx, backoff.After(failures)) {
			return err
		}
	}
}
