package store

import (
	"context"
	"strings"
)

// rowsWorthIndexing is where a scan of the outbox starts to be felt.
const rowsWorthIndexing = 100_000

// NeedsSearchIndexes is true if a search has to scan a large outbox.
func (s *Store) NeedsSearchIndexes(ctx context.Context) (bool, error) {
	if indexed, err := s.hasSearchIndexes(ctx); indexed || err != nil {
		return false, err
	}
	rows, _, err := first(ctx, s, s.db, "outbox_span", single[int64])
	return rows > rowsWorthIndexing, err
}

func (s *Store) hasSearchIndexes(ctx context.Context) (bool, error) {
	indexed, _, err := first(ctx, s, s.db, "has_search_indexes", single[bool], s.home.Load().schema)
	return indexed, err
}

// BuildSearchIndexes builds the indexes unless they are all there, and first clears what a build that was
// cut short has left. On PostgreSQL it holds up no writer, but waits for open transactions.
func (s *Store) BuildSearchIndexes(ctx context.Context) error {
	if indexed, err := s.hasSearchIndexes(ctx); indexed || err != nil {
		return err
	}
	if err := s.DropSearchIndexes(ctx); err != nil {
		return err
	}
	return s.execEach(ctx, "build_search_indexes")
}

// DropSearchIndexes leaves searches to scan, and spares the forwarder the indexes' upkeep.
func (s *Store) DropSearchIndexes(ctx context.Context) error {
	return s.execEach(ctx, "drop_search_indexes")
}

// execEach sends a file's statements one by one. Together they would be a transaction, which CONCURRENTLY forbids.
func (s *Store) execEach(ctx context.Context, name string) error {
	for statement := range strings.SplitSeq(strings.TrimSpace(s.query(name)), ";\n") {
		if _, err := s.execText(ctx, s.db, name, statement, nil); err != nil {
			return err
		}
	}
	return nil
}
