//go:build millrace_nosqlite

package store

import (
	"database/sql/driver"
	"errors"
)

var errNoSQLite = errors.New("this program was built with the tag millrace_nosqlite, which leaves out SQLite: " +
	"use PostgreSQL, or build without the tag")

func sqliteConnector(string) (driver.Connector, error) { return nil, errNoSQLite }

func newSQLite(string) (dialect, error) { return nil, errNoSQLite }

func sqliteBusy(error) bool { return false }
