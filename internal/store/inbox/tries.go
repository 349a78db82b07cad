package inboxstore

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/store"
)

// hashes encodes the operand of each_hash.sql. Sorted, they lock rows and aggregates in one order.
func hashes(members []string) []byte {
	return []byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(members))), ""))
}

// NoteTries records that a try of each event begins, and returns how many are on record, counting up
// to most. It leaves out the live events that are duplicates, and the parked ones in others' hands.
func NoteTries(ctx context.Context, s *store.Store, identities []string, parked bool, most int) (map[string]int, error) {
	type noted struct {
		identity string
		tries    int
	}
	rows, err := store.WriteAndCollect(ctx, s.Pool, queries.Named("note_tries"), func(n *noted) []any { return []any{&n.identity, &n.tries} }, hashes(identities), parked, most)
	tries := make(map[string]int, len(rows))
	for _, row := range rows {
		tries[row.identity] = row.tries
	}
	return tries, err
}

// SetTries replaces an event's record.
func SetTries(ctx context.Context, s *store.Store, identity string, tries int) error {
	_, err := s.Write(ctx, queries.Named("set_tries"), []byte(identity), tries)
	return err
}

// ForgetTries erases the events' records.
func ForgetTries(ctx context.Context, s *store.Store, identities []string) error {
	_, err := s.Write(ctx, queries.Named("forget_tries"), hashes(identities))
	return err
}
