package admin

import (
	"context"
	"errors"

	erasestore "github.com/millrace/millrace/internal/store/erase"
)

// EraseReport says what an erasure did. It may be logged, so it does not hold the key. Its JSON names are public.
type EraseReport struct {
	DryRun bool          `json:"dry_run"`
	Tables []ErasedTable `json:"tables"`
	Notes  []string      `json:"notes"`
}

// ErasedTable is a table that can hold a customer's data. Its JSON names are public.
type ErasedTable struct {
	Table    string `json:"table"`
	Searched bool   `json:"searched"` // false if its rows cannot be told by key
	Erased   int64  `json:"erased"`
	Left     int64  `json:"left"` // rows that have the key, and stay
	Note     string `json:"note"`
}

// Erase removes a key's data from Millrace's tables. Unless e.Exact, the key may be spelt as lists print it.
func (o Operator) Erase(ctx context.Context, e erasestore.Erasure) (EraseReport, error) {
	if e.Key == "" {
		return EraseReport{}, refuse(ErrBadRequest, "give the key to erase")
	}
	keys, err := o.keysInUse(ctx, e)
	if err != nil {
		return EraseReport{}, err
	}
	e.Key = keys[0]
	erased, err := erasestore.Erase(ctx, o.Store, e)
	if err != nil {
		return EraseReport{}, err
	}
	report := EraseReport{DryRun: e.DryRun, Tables: erasedTables(erased), Notes: erasureNotes(erased)}
	if len(keys) > 1 {
		report.Notes = append(report.Notes, "The key was taken with its backslashes as they are. Another key, which lists print in the same way, stays.")
	}
	return report, nil
}

// keysInUse are the spellings of e's key that have rows, the literal one first, or else that one alone.
// A search may show both, but they may be two customers.
func (o Operator) keysInUse(ctx context.Context, e erasestore.Erasure) (used []string, err error) {
	keys := spellings(e.Key)
	if len(keys) == 1 || e.Exact {
		return keys[:1], nil
	}
	for _, key := range keys {
		found, err := erasestore.Erase(ctx, o.Store, erasestore.Erasure{Key: key, Topic: e.Topic, DryRun: true})
		if errors.Is(err, erasestore.ErrKeyInUse) || found != (erasestore.Erased{}) {
			used = append(used, key)
		} else if err != nil {
			return nil, err
		}
	}
	if len(used) == 0 {
		return keys[:1], nil
	}
	return used, nil
}

func erasedTables(e erasestore.Erased) []ErasedTable {
	return []ErasedTable{
		{Table: "millrace_aggregates", Searched: true, Erased: e.Counters, Note: "the key's counters"},
		{Table: "millrace_delayed", Searched: true, Note: "none of the key's events waits"},
		{Table: "millrace_outbox", Searched: true, Erased: e.Outbox, Note: "sent and skipped events"},
		{Table: "millrace_parked", Searched: true, Erased: e.Parked, Note: "skipped events"},
		{Table: "millrace_inbox", Searched: true, Erased: e.KeyHashes, Note: "hashes of the key; the ids stay, so repeats are still known"},
		{Table: "millrace_runs", Searched: true, Erased: e.Runs, Left: e.RunsLeft, Note: "succeeded and cancelled runs with this unique key"},
		{Table: "millrace_requests", Note: "stored answers stay until they expire"},
		{Table: "millrace_subscriptions", Note: "a consumer's last error may quote an event"},
		{Table: "millrace_warnings", Note: "a warning's cause may quote an event"},
	}
}

func erasureNotes(e erasestore.Erased) (notes []string) {
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(e == erasestore.Erased{}, "No row has this key. It must match exactly, and so must the topic.")
	note(e.Counters > 0, "The key's positions start again at 1.")
	note(e.Parked > 0, "`millrace consumer reset --forget` no longer passes over the key's skipped events.")
	note(e.RunCauses > 0, "The runs that the key's events enqueued stay, but no longer hold its hash.")
	note(e.RunsLeft > 0, "Runs with this unique key stay. To erase them, let them succeed or use `millrace runs cancel`, and erase with no --topic.")
	return append(notes, "Millrace's other tables hold no keys and no content.",
		"Out of reach: Kafka, backups, logs, your own tables, the arguments of other runs, and the content of other keys' events.")
}
