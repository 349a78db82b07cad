// Sqlitepool links a SQLite driver by itself, and gives Millrace a pool of it.
package main

import (
	"context"
	"database/sql"
	"log"

	_ "modernc.org/sqlite"

	"github.com/millrace/millrace"
)

func main() {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	cfg := millrace.DefaultConfig()
	cfg.Service = "ledger"
	if _, err := millrace.Open(context.Background(), cfg, millrace.WithDB(db)); err != nil {
		log.Fatal(err)
	}
}
