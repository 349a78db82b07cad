// Package outboxstore holds the SQL of the events that wait to be sent.
package outboxstore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

//go:embed shared postgres sqlite
var files embed.FS

var queries = &store.Queries{Files: files, Includes: searchstore.Files, Prepared: []string{
	"find_heads", "recent_lanes", "find_lane_heads", "lease_heads", "read_chains", "mark_sent", "delete_sent",
}}

// The rows that Store.Prune deletes once they are old.
var (
	SentEvents    = queries.Named("prune_outbox")
	SkippedOutbox = queries.Named("prune_skipped_outbox")
)
