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

func newConnector(cfg config.Database) (driver.Connector, error) {
	if cfg.URL == "" {
		return nil, errors.New("database.url is empty: set it, or bring a *sql.DB")
	}
	if path, ok := cfg.SQLitePath(); ok {
		return sqliteConnector(path)
	}
	return postgresConnector(cfg.URL)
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
