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

// Record is what is known of an event's tries that never ended.
type Record struct {
	Tries int
	// Company is how many events its next batch may hold, or 0 for any number.
	Company int
}

// NoteTries records that a try of each event begins, counting up to most, and returns the records.
// It leaves out the live events that are duplicates, and the parked ones in others' hands.
func NoteTries(ctx context.Context, s *store.Store, identities []string, parked bool, most int) (map[string]Record, error) {
	type noted struct {
		identity string
		Record
	}
	rows, err := store.WriteAndCollect(ctx, s.Pool, queries.Named("note_tries"), func(n *noted) []any { return []any{&n.identity, &n.Tries, &n.Company} }, hashes(identities), parked, most)
	records := make(map[string]Record, len(rows))
	for _, row := range rows {
		records[row.identity] = row.Record
	}
	return records, err
}

// SetTries replaces the events' records.
func SetTries(ctx context.Context, s *store.Store, identities []string, r Record) error {
	_, err := s.Write(ctx, queries.Named("set_tries"), hashes(identities), r.Tries, r.Company)
	return err
}

// UndoTries takes one try off each event's record.
func UndoTries(ctx context.Context, s *store.Store, identities []string) error {
	_, err := s.Write(ctx, queries.Named("undo_tries"), hashes(identities))
	return err
}

// ForgetTries erases the events' records.
func ForgetTries(ctx context.Context, s *store.Store, identities []string) error {
	_, err := s.Write(ctx, queries.Named("forget_tries"), hashes(identities))
	return err
}
