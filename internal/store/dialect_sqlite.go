//go:build !millrace_nosqlite

package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/pressly/goose/v3"
	modernc "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

type sqlite struct {
	path string // empty for a database in memory
	// writer queues this process's writers, since SQLite's own wait is neither fair nor cancellable.
	writer chan struct{}
}

func sqliteConnector(path string) (driver.Connector, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, fmt.Errorf("database.url: %w", err)
	}
	options := url.Values{
		// Taking the write lock at BEGIN means waiting for it there, never failing halfway.
		"_txlock": {"immediate"},
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", sqliteBusyTimeout.Milliseconds()),
			"journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)",
		},
	}
	file := url.URL{Path: filepath.ToSlash(path)}
	return modernc.NewConnector("file:" + file.EscapedPath() + "?" + options.Encode())
}

func newSQLite(path string) (dialect, error) {
	return sqlite{path: path, writer: make(chan struct{}, 1)}, nil
}

func (sqlite) name() string { return sqliteName }

func (sqlite) goose() goose.Dialect { return goose.DialectSQLite3 }

func (sqlite) prepared(query string) string { return query }

func (sqlite) isolation() sql.IsolationLevel { return sql.LevelDefault }

func (sqlite) hasReplicationSlots() bool { return false }

func (s sqlite) awaitTurn(ctx context.Context) (done func(), err error) {
	select {
	case s.writer <- struct{}{}:
		return func() { <-s.writer }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(sqliteBusyTimeout):
		return nil, fmt.Errorf("another transaction has held SQLite's write lock for %s", sqliteBusyTimeout)
	}
}

func (sqlite) fragments() fragments {
	const clock = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now'"
	return fragments{
		greatest:         "max",
		now:              clock + ")",
		after:            clock + ", printf('%.3f seconds', %s))",
		before:           clock + ", printf('%.3f seconds', -%s))",
		among:            "IN (SELECT value FROM json_each(%s))",
		amongTexts:       "IN (SELECT value FROM json_each(%s))",
		inRows:           "IN (",
		endRows:          ")",
		elements:         "json_each(%s)",
		skipFsync:        "true",
		skipFsyncIfAlone: "true",
		lastSeq:          "(SELECT max(seq) FROM millrace_outbox)",
		unsettled:        "+sent_at IS NULL AND +skipped_at IS NULL",
	}
}

// sqliteCode returns the primary result code in err, or 0.
func sqliteCode(err error) int {
	if failure := (*modernc.Error)(nil); errors.As(err, &failure) {
		return failure.Code() & 0xff
	}
	return 0
}

func sqliteBusy(err error) bool { return sqliteCode(err) == codes.SQLITE_BUSY }

func (sqlite) classify(err error) fault {
	switch sqliteCode(err) {
	case codes.SQLITE_BUSY:
		return faultConflict
	case codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY, codes.SQLITE_NOMEM:
		return faultOutage
	}
	return faultOther
}

func (sqlite) tokens() *regexp.Regexp { return sqliteToken }

func (sqlite) asRole(_ context.Context, _ Statements, _ string, statement func() error) error {
	return statement()
}

func (sqlite) awaitCommit(_ context.Context, o *opening) error { return o.Commit() }

func (sqlite) trust(_ context.Context, err error) error { return err }

// stillOpen asks with a BEGIN, which fails inside a transaction. SQLite rolls back by itself
// after an interrupt or a full disk, and *sql.Tx would then go on in autocommit.
func (sqlite) stillOpen(ctx context.Context, tx Statements) error {
	if _, err := tx.ExecContext(context.WithoutCancel(ctx), "BEGIN"); err == nil {
		return errRolledBack
	}
	return nil
}

// SQLite has no channel between processes, so a write to a file beside the database is one.
func (s sqlite) wakeFile(work Work) string { return s.path + "-wake-" + string(work) }

func (s sqlite) announce(_ context.Context, work Work) error {
	if s.path == "" {
		return nil
	}
	file, err := os.OpenFile(s.wakeFile(work), os.O_WRONLY, 0)
	if errors.Is(err, os.ErrNotExist) { // nobody has ever listened
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write([]byte{'\n'})
	return errors.Join(err, file.Close())
}

func (s sqlite) listen(ctx context.Context, woken func(Work)) error {
	if s.path == "" {
		<-ctx.Done()
		return nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	for _, work := range allWork() {
		if err := errors.Join(os.WriteFile(s.wakeFile(work), nil, 0o600), watcher.Add(s.wakeFile(work))); err != nil {
			return err
		}
	}
	wakeAll(woken)
	for {
		select {
		case event := <-watcher.Events:
			woken(Work(event.Name[strings.LastIndexByte(event.Name, '-')+1:]))
		case err := <-watcher.Errors:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

func (sqlite) writesConcurrently() bool { return false }
