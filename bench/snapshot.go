package main

import (
	"context"
	"database/sql"
	"fmt"
)

// underSnapshot does work while an old snapshot keeps PostgreSQL from removing dead rows.
func underSnapshot(ctx context.Context, db *sql.DB, work func() error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	var before, after int
	if err := tx.QueryRowContext(ctx, countChanges).Scan(&before); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	if err := tx.QueryRowContext(ctx, countChanges).Scan(&after); err != nil {
		return err
	}
	if after != before {
		return fmt.Errorf("the snapshot was not held: it saw %d changes, and then %d", before, after)
	}
	return nil
}
