package searchstore

import (
	"context"
	"strings"

	"github.com/millrace/millrace/internal/store"
)

// rowsWorthIndexing is where a scan of the outbox starts to be felt.
const rowsWorthIndexing = 100_000

// NeedsSearchIndexes is true if a search has to scan a large outbox.
func NeedsSearchIndexes(ctx context.Context, s *store.Store) (bool, error) {
	if indexed, err := hasSearchIndexes(ctx, s); indexed || err != nil {
		return false, err
	}
	rows, _, err := store.First(ctx, s, queries.Named("outbox_span"), store.Single[int64])
	return rows > rowsWorthIndexing, err
}

func hasSearchIndexes(ctx context.Context, s *store.Store) (bool, error) {
	indexed, _, err := store.First(ctx, s, queries.Named("has_search_indexes"), store.Single[bool], s.Schema())
	return indexed, err
}

// BuildSearchIndexes builds the indexes unless they are all there, and first clears what a build that was
// cut short has left. On PostgreSQL it holds up no writer, but waits for open transactions.
func BuildSearchIndexes(ctx context.Context, s *store.Store) error {
	if indexed, err := hasSearchIndexes(ctx, s); indexed || err != nil {
		return err
	}
	if err := DropSearchIndexes(ctx, s); err != nil {
		return err
	}
	return execEach(ctx, s, "build_search_indexes")
}

// DropSearchIndexes leaves searches to scan, and spares the forwarder the indexes' upkeep.
func DropSearchIndexes(ctx context.Context, s *store.Store) error {
	return execEach(ctx, s, "drop_search_indexes")
}

// execEach sends a file's statements one by one. Together they would be a transaction, which CONCURRENTLY forbids.
func execEach(ctx context.Context, s *store.Store, name string) error {
	text, err := s.Text(queries.Named(name))
	if err != nil {
		return err
	}
	for statement := range strings.SplitSeq(strings.TrimSpace(text), ";\n") {
		if _, err := store.Exec(ctx, s, store.Built(name, statement)); err != nil {
			return err
		}
	}
	return nil
}
