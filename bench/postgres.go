package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path"

	"github.com/lib/pq"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// postgres is a throwaway server whose commits are durable.
type postgres struct {
	server    *dbtest.Server
	admin     *sql.DB
	about     string
	templates map[string]template
}

func startPostgres(ctx context.Context, logical bool) (*postgres, error) {
	walLevel := "replica"
	if logical {
		walLevel = "logical"
	}
	server, err := dbtest.Start(dbtest.Options{Durable: true, Settings: map[string]string{"wal_level": walLevel}})
	if err != nil {
		return nil, err
	}
	admin, err := sql.Open("postgres", server.URL())
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	p := &postgres{server: server, admin: admin, templates: map[string]template{}}
	if p.about, err = describeDurable(ctx, admin); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.about += ", wal_level " + walLevel
	return p, nil
}

// describeDurable asks the server itself, and fails unless its commits reach the disk.
func describeDurable(ctx context.Context, db *sql.DB) (string, error) {
	for _, setting := range []string{"fsync", "synchronous_commit", "full_page_writes"} {
		var value string
		if err := db.QueryRowContext(ctx, "SELECT current_setting($1)", setting).Scan(&value); err != nil {
			return "", err
		}
		if value != "on" {
			return "", fmt.Errorf("PostgreSQL is not durable: %s is %s", setting, value)
		}
	}
	var version string
	err := db.QueryRowContext(ctx, "SELECT split_part(current_setting('server_version'), ' ', 1)").Scan(&version)
	return "PostgreSQL " + version + " with fsync and synchronous_commit on", err
}

func (p *postgres) checkpoint(ctx context.Context) error {
	_, err := p.admin.ExecContext(ctx, "CHECKPOINT")
	return err
}

func (p *postgres) drop(ctx context.Context, databaseURL string) error {
	parsed, err := url.Parse(databaseURL)
	if err != nil {
		return err
	}
	_, err = p.admin.ExecContext(ctx, "DROP DATABASE "+pq.QuoteIdentifier(path.Base(parsed.Path))+" WITH (FORCE)")
	return err
}

func (p *postgres) Close() error { return errors.Join(p.admin.Close(), p.server.Close()) }
