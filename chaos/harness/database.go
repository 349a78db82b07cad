package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	_ "modernc.org/sqlite"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/netfault"
)

const (
	maxConnections = "200"
	pooledSessions = 20

	schema = `
CREATE TABLE accounts (id text PRIMARY KEY, version bigint NOT NULL);
CREATE TABLE postings (seq %[1]s PRIMARY KEY, id text, account text, version bigint, writer text, at bigint);
CREATE TABLE effects (seq %[1]s PRIMARY KEY, event text, account text, digest text, receipt text, at bigint, mode text);
CREATE TABLE audits (seq %[1]s PRIMARY KEY, event text, account text, digest text, at bigint);
CREATE TABLE cancels (seq %[1]s PRIMARY KEY, posting text, answer text, at bigint);
CREATE TABLE notices (seq %[1]s PRIMARY KEY, event text, account text, digest text, at bigint);
CREATE TABLE broken (account text PRIMARY KEY);
CREATE TABLE steps (seq %[1]s PRIMARY KEY, posting text, step integer, at bigint);`
)

// database is SQLite, or PostgreSQL and what stands in front of it.
type database struct {
	*sql.DB         // the harness's own pool
	forRoles string // a URL

	primary, standby *dbtest.Server
	front            *netfault.Proxy // follows the primary, for the harness and PgBouncer
	proxy            *netfault.Proxy // what the processes connect to
	bouncer          *dbtest.PgBouncer
	pooler           *sql.DB // the harness's way through PgBouncer, if there is one
	closers          []func() error
}

func postgresURL(addr string) string {
	return "postgres://postgres@" + addr + "/postgres?sslmode=disable"
}

func (d *database) start(ctx context.Context, p profile, dir string) (err error) {
	var source string
	driver, serial := "postgres", "bigserial"
	if p.has(sqlite) {
		path := filepath.Join(dir, "chaos.db")
		d.forRoles = "sqlite:" + path
		driver, source, serial = "sqlite", path+"?_pragma=busy_timeout(60000)&_pragma=journal_mode(WAL)&_txlock=immediate", "integer"
	} else {
		if err := d.startPostgres(ctx, p); err != nil {
			return err
		}
		source = postgresURL(d.front.Addr()) + "&application_name=harness"
	}
	if d.DB, err = sql.Open(driver, source); err != nil {
		return err
	}
	d.closers = append(d.closers, d.Close)
	_, err = d.ExecContext(ctx, fmt.Sprintf(schema, serial))
	return err
}

func (d *database) startPostgres(ctx context.Context, p profile) (err error) {
	if d.primary, err = dbtest.Start(dbtest.Options{Settings: map[string]string{"max_connections": maxConnections}}); err != nil {
		return err
	}
	d.closers = append(d.closers, func() error { return d.primary.Close() })
	if p.has(standby) {
		if err := d.addStandby(ctx); err != nil {
			return err
		}
	}
	if d.front, err = d.startProxy(d.primary.Addr()); err != nil {
		return err
	}
	target, settings := d.primary.Addr(), ""
	if p.has(pgBouncer) {
		if d.bouncer, err = dbtest.StartPgBouncer(ctx, postgresURL(d.front.Addr()), pooledSessions); err != nil {
			return err
		}
		d.closers = append(d.closers, d.bouncer.Close)
		if d.pooler, err = sql.Open("postgres", postgresURL(d.bouncer.Addr())); err != nil {
			return err
		}
		d.closers = append(d.closers, d.pooler.Close)
		target, settings = d.bouncer.Addr(), "&binary_parameters=yes"
	}
	if d.proxy, err = d.startProxy(target); err != nil {
		return err
	}
	d.forRoles = postgresURL(d.proxy.Addr()) + settings
	return nil
}

func (d *database) addStandby(ctx context.Context) (err error) {
	d.standby, err = d.primary.AddStandby(ctx)
	return err
}

func (d *database) startProxy(target string) (*netfault.Proxy, error) {
	proxy, err := netfault.Start(target)
	if err != nil {
		return nil, err
	}
	d.closers = append(d.closers, func() error {
		proxy.Close()
		return nil
	})
	return proxy, nil
}

func (d *database) close() (err error) {
	for _, closer := range slices.Backward(d.closers) {
		err = errors.Join(err, closer())
	}
	if d.standby != nil {
		err = errors.Join(err, d.standby.Close())
	}
	return err
}

func (d *database) count(ctx context.Context, query string, args ...any) (n int64, err error) {
	err = d.QueryRowContext(ctx, query, args...).Scan(&n)
	return n, err
}

// lines returns a query's one column.
func (d *database) lines(ctx context.Context, query string, args ...any) ([]string, error) {
	rows, err := d.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		var line string
		if err := rows.Scan(&line); err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, rows.Err()
}
