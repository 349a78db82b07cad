// Package schema creates a service's own tables, from SQL that PostgreSQL and SQLite both accept.
package schema

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/millrace/millrace"
)

const (
	createRecord = `CREATE TABLE IF NOT EXISTS service_migrations (version INTEGER PRIMARY KEY, service TEXT NOT NULL)`
	claimVersion = `INSERT INTO service_migrations (version, service) VALUES ($1, $2) ON CONFLICT DO NOTHING`
	readOwner    = `SELECT service FROM service_migrations WHERE version = $1`
)

// Migrate applies each of migrations/*.sql once, in the order of their names, so add new ones
// at the end. Replicas may call it at the same time. It refuses another service's database.
func Migrate(ctx context.Context, client *millrace.Client, service string, files fs.FS) error {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return err
	}
	// On PostgreSQL, IF NOT EXISTS fails if a peer commits the table meanwhile. Then it does exist.
	if _, err := client.DB().ExecContext(ctx, createRecord); err != nil {
		if _, err := client.DB().ExecContext(ctx, createRecord); err != nil {
			return fmt.Errorf("create service_migrations: %w", err)
		}
	}
	for i, name := range names {
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		step := migration{service: service, version: i + 1, script: string(script)}
		if err := client.Command(ctx, step.apply); err != nil {
			return fmt.Errorf("apply %s: %w", name, err)
		}
	}
	return nil
}

type migration struct {
	service string
	version int
	script  string
}

// apply uses the version's row as its lock: a second replica's insert waits for the first
// to commit, and then inserts nothing.
func (m migration) apply(ctx context.Context, tx *millrace.Tx) error {
	claimed, err := Changed(tx.ExecContext(ctx, claimVersion, m.version, m.service))
	if err != nil {
		return err
	}
	if !claimed {
		return m.checkOwner(ctx, tx)
	}
	_, err = tx.ExecContext(ctx, m.script)
	return err
}

func (m migration) checkOwner(ctx context.Context, tx *millrace.Tx) error {
	var owner string
	if err := tx.QueryRowContext(ctx, readOwner, m.version).Scan(&owner); err != nil {
		return err
	}
	if owner != m.service {
		return fmt.Errorf("the database belongs to %q: give %q a database.url of its own", owner, m.service)
	}
	return nil
}
