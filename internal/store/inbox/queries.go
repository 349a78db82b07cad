// Package inboxstore holds the SQL of the events that consumers have handled or parked.
package inboxstore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

//go:embed shared postgres sqlite
var files embed.FS

var queries = &store.Queries{Files: files, Includes: searchstore.Files, Prepared: []string{
	"enter_event", "lock_marks", "write_marks", "enter_batch", "applied_by_id_alone", "park", "unpark",
}}

// The rows that Store.Prune deletes once they are old.
var (
	RecordedTries = queries.Named("prune_tries")
	IdleMarks     = queries.Named("prune_marks")
	InboxRows     = queries.Named("prune_inbox")
	SkippedParked = queries.Named("prune_skipped_parked")
)
