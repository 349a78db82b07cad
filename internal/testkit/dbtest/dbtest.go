// Package dbtest gives tests real, empty databases. It registers the "postgres" driver.
package dbtest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// ServerVariable names the environment variable that holds a superuser's URL on a running
// PostgreSQL server. Without it, each test binary starts a server of its own.
const ServerVariable = "MILLRACE_TEST_POSTGRES"

// ownServer is package-level so that no test package needs a TestMain. It ends with the process.
var ownServer = sync.OnceValues(func() (*Server, error) { return Start(Options{}) })

// Each runs test as the subtests "postgres" and "sqlite", each with the URL of an empty database.
func Each(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
}

// SQLite returns the URL of a database file that does not exist yet, and is removed after the test.
func SQLite(t testing.TB) string {
	t.Helper()
	return "sqlite:" + filepath.Join(t.TempDir(), "test.db")
}

// Postgres returns the URL of an empty database, which is dropped after the test.
// Other tests use the same server: to stop or crash one, Start your own.
func Postgres(t testing.TB) string {
	t.Helper()
	server, err := sharedServerURL()
	if err != nil {
		t.Fatal(err)
	}
	db, err := createDatabase(context.Background(), server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.drop(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return db.url
}

func sharedServerURL() (string, error) {
	if url := os.Getenv(ServerVariable); url != "" {
		return url, nil
	}
	server, err := ownServer()
	if err != nil {
		return "", err
	}
	return server.URL(), nil
}
