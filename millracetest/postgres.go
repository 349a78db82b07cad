package millracetest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/adapter"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

const (
	schemaPrefix = "millrace_test_"
	searchPath   = "search_path"
)

// Postgres keeps the service's data on that server, in a new schema that is dropped when the test
// ends. Given a URL from [Schema], it uses that schema.
//
// A pool from millracepgx.WithPool that is not on the schema is copied, with its settings and
// hooks, and the client uses the copy. A pool from WithDB must be on the schema.
func Postgres(url string) Option { return func(o *options) { o.postgres = &url } }

// Schema creates a schema that is dropped when the test ends, and returns url with that schema
// first in its search_path. Open the service's own pool on the result, and give it to [Postgres]
// as well. One schema serves one [New].
func Schema(t testing.TB, url string) string {
	t.Helper()
	address, name := parseAddress(t, url), schemaPrefix+strings.ToLower(rand.Text())
	must(t, execute(url, "CREATE SCHEMA "+name))
	t.Cleanup(func() { must(t, execute(url, "DROP SCHEMA "+name+" CASCADE")) })
	query := address.Query()
	query.Set(searchPath, name+","+cmp.Or(query.Get(searchPath), "public")) // where extensions are
	address.RawQuery = query.Encode()
	return address.String()
}

func parseAddress(t testing.TB, text string) *url.URL {
	t.Helper()
	address, err := config.ParsePostgresURL(text)
	if text == "" {
		must(t, errors.New("the PostgreSQL URL is empty"))
	} else if err != nil {
		must(t, errors.New("the PostgreSQL URL is not of the form postgres://user:password@host/database"))
	}
	return address
}

// execute holds no connection for longer than it must, since parallel tests share the server's limit.
func execute(url, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), settleLimit)
	defer cancel()
	server, err := store.Open(ctx, config.Database{URL: url, MaxConnections: 1}, slog.New(slog.DiscardHandler))
	if err == nil {
		_, err = server.DB().ExecContext(ctx, statement)
		err = errors.Join(err, server.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	return nil
}

func openOnPostgres(t testing.TB, url string, cfg millrace.Config, opts []millrace.Option) *millrace.Client {
	t.Helper()
	if !strings.HasPrefix(parseAddress(t, url).Query().Get(searchPath), schemaPrefix) {
		url = Schema(t, url)
	}
	path := parseAddress(t, url).Query().Get(searchPath)
	if lent := adapter.Apply(opts).Lent; lent != nil {
		pool, done, err := lent.OnSearchPath(t.Context(), path)
		must(t, err)
		t.Cleanup(done)
		opts = append(opts, adapter.Lend(pool))
	}
	cfg.Database.URL = url
	client := open(t, cfg, opts)

	var current string
	must(t, client.DB().QueryRowContext(t.Context(), "SELECT coalesce(current_schema(), '')").Scan(&current))
	if own, _, _ := strings.Cut(path, ","); current != own {
		must(t, fmt.Errorf("the pool is on the schema %q, and not on the test's own: "+
			"open it on the URL that Schema returns, give that URL to Postgres, and let no hook set search_path", current))
	}
	return client
}
