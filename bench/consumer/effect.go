package main

import (
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"
	"os"
	"time"

	"github.com/lib/pq"

	"github.com/millrace/millrace"
)

const (
	insertEffect  = `INSERT INTO effects (id, key, checksum) VALUES ($1, $2, $3)`
	insertEffects = `INSERT INTO effects (id, key, checksum) SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[])`
	gatePoll      = 20 * time.Millisecond
)

type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// An effect is what every style of consumer does with an event.
type effect struct {
	delay          time.Duration
	gate, gatedKey string
}

func (f effect) apply(ctx context.Context, tx executor, e millrace.Event) error {
	if err := f.linger(ctx, e); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, insertEffect, e.ID, e.Key, checksum(e))
	return err
}

func (f effect) applyAll(ctx context.Context, tx executor, batch []millrace.Event) error {
	ids, keys, checksums := make(pq.StringArray, len(batch)), make(pq.StringArray, len(batch)), make(pq.Int64Array, len(batch))
	for i, e := range batch {
		if err := f.linger(ctx, e); err != nil {
			return err
		}
		ids[i], keys[i], checksums[i] = e.ID, e.Key, checksum(e)
		if f.gatedKey == "" {
			f.gate = "" // The first event has passed it, so it is open.
		}
	}
	_, err := tx.ExecContext(ctx, insertEffects, ids, keys, checksums)
	return err
}

func checksum(e millrace.Event) int64 { return int64(crc32.ChecksumIEEE(e.Payload)) }

func (f effect) linger(ctx context.Context, e millrace.Event) error {
	time.Sleep(f.delay)
	if gated := f.gate != "" && (f.gatedKey == "" || f.gatedKey == e.Key); !gated || f.gateIsOpen() {
		return nil
	}
	fmt.Println("hanging") // The benchmark waits for this line.
	for !f.gateIsOpen() && ctx.Err() == nil {
		time.Sleep(gatePoll)
	}
	return ctx.Err()
}

func (f effect) gateIsOpen() bool {
	_, err := os.Stat(f.gate)
	return err == nil
}
