package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

const (
	searchesTimed = 10

	// Hash order and one time fill both indexes from end to end, which is quicker.
	insertAppliedRows = `
INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias, key_hash)
SELECT sha256(int8send(seq)), 'bench', topic, id, now(), false, substr(sha256(convert_to(aggregate_key, 'UTF8')), 1, 8)
FROM millrace_outbox ORDER BY 1`
	selectSomeID = `SELECT id FROM millrace_outbox WHERE seq = $1`
)

// history is an outbox full of sent rows.
type history struct{ rows, aggregates int }

func (h history) String() string {
	return fmt.Sprintf("%d sent rows of %d aggregates", h.rows, h.aggregates)
}

func openStore(ctx context.Context, t *trial) (*store.Store, error) {
	return store.OpenExisting(ctx, millraceConfig(t.url, nil).Database, slog.Default())
}

func changeSearchIndexes(ctx context.Context, t *trial, change func(context.Context, *store.Store) error) error {
	db, err := openStore(ctx, t)
	if err != nil {
		return err
	}
	defer db.Close()
	return change(ctx, db)
}

// fill builds the search indexes last, as `millrace index` does.
func (h history) fill(ctx context.Context, t *trial) error {
	if err := loadMillrace(ctx, t, events{aggregates: 1, bytes: 1}); err != nil {
		return err
	}
	if err := (drain{events: events{count: 1, aggregates: h.aggregates, bytes: 256}, retained: h.rows}).retainSentRows(ctx, t); err != nil {
		return err
	}
	return changeSearchIndexes(ctx, t, searchstore.BuildSearchIndexes)
}

// searchFigure is the nth of the delays that measureSearches returns.
func searchFigure(heading string, n int) figure {
	return figure{heading: heading, of: func(s sample) float64 { return s.delays[n].Seconds() * 1e3 }}
}

func (h history) measureSearches(ctx context.Context, t *trial) (sample, error) {
	ids, err := h.fillWithInbox(ctx, t)
	if err != nil {
		return sample{}, err
	}
	db, err := openStore(ctx, t)
	if err != nil {
		return sample{}, err
	}
	defer db.Close()
	keys := make([]string, len(ids))
	for n := range keys {
		keys[n] = keyPrefix + strconv.Itoa(n*h.aggregates/len(keys))
	}
	s, op := sample{events: h.rows, delays: make([]time.Duration, 3)}, admin.Operator{Store: db}
	perKey := min(max(1, h.rows/h.aggregates), admin.DefaultLimit)
	s.elapsed, err = t.timed(func() (err error) {
		if s.delays[0], err = slowestSearch(ctx, op, keys, perKey, perKey); err != nil {
			return err
		}
		// The inbox's rows have made-up event hashes, so its lookup by id misses.
		if s.delays[1], err = slowestSearch(ctx, op, ids, 1, 1); err != nil {
			return err
		}
		if err := searchstore.DropSearchIndexes(ctx, db); err != nil {
			return err
		}
		s.delays[2], err = slowestSearch(ctx, op, keys[:1], perKey, perKey)
		return err
	})
	return s, err
}

// fillWithInbox has every sent event applied too, and returns the ids of a few.
func (h history) fillWithInbox(ctx context.Context, t *trial) ([]string, error) {
	if err := t.createDatabase(ctx, false); err != nil {
		return nil, err
	}
	if err := h.fill(ctx, t); err != nil {
		return nil, err
	}
	pool, err := t.openPool()
	if err != nil {
		return nil, err
	}
	for _, statement := range []string{insertAppliedRows, "VACUUM ANALYZE millrace_inbox"} {
		if _, err := pool.ExecContext(ctx, statement); err != nil {
			return nil, err
		}
	}
	ids := make([]string, searchesTimed)
	for n := range ids {
		if err := pool.QueryRowContext(ctx, selectSomeID, 1+n*h.rows/len(ids)).Scan(&ids[n]); err != nil {
			return nil, err
		}
	}
	return ids, t.settle(ctx)
}

func slowestSearch(ctx context.Context, op admin.Operator, texts []string, sent, applied int) (slowest time.Duration, err error) {
	for _, text := range texts {
		began := time.Now()
		found, err := op.Search(ctx, text, admin.DefaultLimit)
		slowest = max(slowest, time.Since(began))
		if err != nil {
			return 0, err
		} else if failed := found.Outbox.Error + found.Applied.Error + found.Parked.Error + found.Runs.Error; failed != "" {
			return 0, errors.New(failed)
		} else if len(found.Outbox.Rows) != sent || len(found.Applied.Rows) != applied {
			return 0, fmt.Errorf("%s found %d sent and %d applied events, not %d and %d", text, len(found.Outbox.Rows), len(found.Applied.Rows), sent, applied)
		}
	}
	return slowest, nil
}
