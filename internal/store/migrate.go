package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/millrace/millrace/internal/wait"
)

// ErrSchema marks a database whose schema is not this build's.
var ErrSchema = errors.New("wrong schema version")

// Migrate brings the schema up to this build's version. Any number of processes may call it
// at once: each migration is one transaction that locks, and records a unique version, so a
// latecomer rolls back and looks again. A session lock would not survive PgBouncer.
// It ends by revoking strangers' rights, even if the schema was up to date.
func (s *Store) Migrate(ctx context.Context) error {
	migrations, err := s.migrations()
	if err != nil {
		return err
	}
	backoff := wait.Backoff{Min: 10 * time.Millisecond, Max: 200 * time.Millisecond}
	for attempt := int64(1); ; attempt++ {
		if err := s.CheckSchema(ctx); err == nil {
			return s.revokeOpenGrants(ctx)
		} else if errors.Is(err, errSchemaNewer) {
			return err
		}
		// Our own table and no global registry: the host program may use goose too.
		provider, err := goose.NewProvider(s.dialect.goose(), s.db, migrations,
			goose.WithTableName("millrace_migrations"), goose.WithDisableGlobalRegistry(true))
		if err != nil {
			return err
		}
		_, err = provider.Up(ctx)
		// Also after a failure, since the migrations before it have committed.
		if revokeErr := s.revokeOpenGrants(ctx); err == nil {
			return cmp.Or(revokeErr, s.CheckSchema(ctx))
		}
		if s.dialect.classify(err) == faultLocked && wait.Sleep(ctx, time.Second) {
			s.log.Warn("a migration waits for open transactions to end")
			attempt--
			continue
		}
		// A process can lose one race for each migration, and one for the record's table.
		if attempt > s.wantedVersion()+1 || !wait.Sleep(ctx, backoff.After(int(attempt))) {
			return fmt.Errorf("migrate: %w", err)
		}
	}
}

// revokingScript is empty for a database that has no roles.
func revokingScript(dialect string) string {
	text, _ := files.ReadFile(dialect + "/closing/revoke_open_grants.sql")
	return string(text)
}

func (s *Store) revokeOpenGrants(ctx context.Context) error {
	if script := revokingScript(s.dialect.name()); script != "" {
		if _, err := s.db.ExecContext(ctx, script); err != nil {
			return fmt.Errorf("migrate: revoke the rights of PUBLIC and of web visitors: %w", err)
		}
	}
	return nil
}

// adviseOnRights helps a role that had its rights only through a grant which migrating revokes.
func adviseOnRights(err error) error {
	const insufficientPrivilege = "42501"
	var server interface{ SQLState() string }
	if !errors.As(err, &server) || server.SQLState() != insufficientPrivilege {
		return err
	}
	return fmt.Errorf("%w: this role needs grants of its own, since migrating revokes those to PUBLIC: as the tables' owner, run "+
		"GRANT SELECT, INSERT, UPDATE, DELETE ON each millrace_ table, and GRANT SELECT ON millrace_outbox_seq, TO this role", err)
}

var errSchemaNewer = errors.New("deploy a newer build")

// CheckSchema fails with ErrSchema unless the schema is this build's, or a newer one that still serves it.
func (s *Store) CheckSchema(ctx context.Context) error { return s.checkSchema(ctx, s) }

func (s *Store) checkSchema(ctx context.Context, q Querier) error {
	// The service may make its schema after Open. A transaction's search path is the last resort.
	if _, inTx := q.(*Tx); !s.schemaKnown.Load() && (!inTx || s.location.Load().schema == "") {
		if err := s.locate(ctx, q); err != nil {
			return err
		}
	}
	var have int64
	exists, _, err := First(ctx, q, queries.Named("has_schema"), Single[bool], s.location.Load().schema)
	if exists {
		have, _, err = First(ctx, q, queries.Named("schema_version"), Single[int64])
	}
	want := s.wantedVersion()
	var stillServed bool
	if have > want {
		stillServed, _, err = First(ctx, q, queries.Named("serves_build"), Single[bool], have, want)
	}
	switch {
	case err != nil:
		return adviseOnRights(err)
	case have < want:
		return fmt.Errorf("%w: the schema is at version %d, this build needs %d: run `millrace migrate`", ErrSchema, have, want)
	case have > want && !stillServed:
		return fmt.Errorf("%w: the schema is at version %d, newer than this build's %d: %w", ErrSchema, have, want, errSchemaNewer)
	}
	s.schemaKnown.Store(true)
	return nil
}

// RequireSchema is CheckSchema inside tx, and free once it has passed.
func (tx *Tx) RequireSchema(ctx context.Context) error {
	if tx.store.schemaKnown.Load() {
		return nil
	}
	return tx.store.checkSchema(ctx, tx) // the pool, or a pooler, may have no other connection
}

func (s *Store) migrations() (fs.FS, error) { return fs.Sub(files, s.dialect.name()+"/migrations") }

func (s *Store) wantedVersion() int64 {
	names, _ := fs.Glob(files, s.dialect.name()+"/migrations/*.sql") // fails only on a bad pattern
	return int64(len(names))
}
