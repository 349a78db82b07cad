package dbtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/lib/pq"
)

const statementTimeout = time.Minute

type database struct {
	server, name, url string
}

func createDatabase(ctx context.Context, server string) (database, error) {
	address, err := url.Parse(server)
	if err != nil || !strings.HasPrefix(address.Scheme, "postgres") {
		return database{}, errors.New(ServerVariable + " must be a postgres:// URL")
	}
	name := "test_" + strings.ToLower(rand.Text())
	// Nobody can connect to template0, and a connection to the template would block the copy.
	if err := execute(ctx, server, "CREATE DATABASE "+pq.QuoteIdentifier(name)+" TEMPLATE template0"); err != nil {
		return database{}, fmt.Errorf("create a database on %s: %w", address.Host, err)
	}
	address.Path = "/" + name
	return database{server: server, name: name, url: address.String()}, nil
}

func (d database) drop(ctx context.Context) error {
	if err := execute(ctx, d.server, "DROP DATABASE IF EXISTS "+pq.QuoteIdentifier(d.name)+" WITH (FORCE)"); err != nil {
		return fmt.Errorf("drop database %s: %w", d.name, err)
	}
	return nil
}

// execute keeps no pool, whose goroutines would show in a test's leak check.
func execute(ctx context.Context, server, statement string) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	db, err := sql.Open("postgres", server)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statement)
	return errors.Join(err, db.Close())
}
