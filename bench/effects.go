package main

import (
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"
	"time"
)

const createEffects = `CREATE TABLE effects (
	number bigserial PRIMARY KEY, id text NOT NULL, key text NOT NULL, checksum bigint NOT NULL,
	began timestamptz NOT NULL DEFAULT now())`

// effects is the table to which a consumer adds one row for each event.
type effects struct {
	db  *sql.DB
	url string
}

// createEffects gives the trial a new database with that table.
func (t *trial) createEffects(ctx context.Context) (effects, error) {
	if err := t.createDatabase(ctx, false); err != nil {
		return effects{}, err
	}
	db, err := t.openPool()
	if err != nil {
		return effects{}, err
	}
	_, err = db.ExecContext(ctx, createEffects)
	return effects{db: db, url: t.url}, err
}

// await returns the time at which so many rows were seen to have committed. Until the end is near it
// reads only the table's sequence, since counting would slow the consumer.
func (e effects) await(ctx context.Context, at running, goal int) (seen time.Time, err error) {
	err = at.await(ctx, goal, func() (rows int, err error) {
		if err := e.db.QueryRowContext(ctx, `SELECT last_value FROM effects_number_seq`).Scan(&rows); err != nil || rows < goal {
			return rows, err
		}
		seen = time.Now()
		err = e.db.QueryRowContext(ctx, `SELECT count(*) FROM effects`).Scan(&rows)
		return rows, err
	})
	return seen, err
}

// began returns the start of the first transaction that had an effect.
func (e effects) began(ctx context.Context) (first time.Time, err error) {
	err = e.db.QueryRowContext(ctx, `SELECT min(began) FROM effects`).Scan(&first)
	return first, err
}

// verify judges what has committed, in the order in which it was written.
func (e effects) verify(ctx context.Context, want events) error {
	rows, err := e.db.QueryContext(ctx, `SELECT id, key, checksum FROM effects ORDER BY number`)
	if err != nil {
		return err
	}
	defer rows.Close()
	judge := newChecker(want)
	for rows.Next() {
		var got record
		var checksum uint32
		if err := rows.Scan(&got.id, &got.key, &checksum); err != nil {
			return err
		}
		if number, ok := want.numberOf(got.id); ok {
			if got.payload = want.at(number).payload; crc32.ChecksumIEEE(got.payload) != checksum {
				return fmt.Errorf("event %d has a changed payload", number)
			}
		}
		if err := judge.see(got); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return judge.finish()
}
