package store

import (
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store/pqconn"
)

// CheckAddress finds the faults in a valid URL's parameters that Open would, and connects to nothing.
// Loading leaves them alone, since a caller's own pool may have a driver that knows them.
func CheckAddress(cfg config.Database) error {
	if _, isSQLite := config.SQLitePath(cfg.URL); isSQLite || cfg.URL == "" {
		return nil
	}
	return pqconn.CheckAddress(cfg.URL)
}
