// Package runstore holds the SQL of runs and schedules.
package runstore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

// Files has parts that the queries of other features include.
//
//go:embed shared
var Files embed.FS

// The prepared queries that look rows up run on Store.Frequent, where a plan made for an empty table still serves a long queue.
var queries = &store.Queries{Files: Files, Includes: searchstore.Files, Prepared: []string{"enqueue_run", "next_runs", "claim_runs", "succeed_runs"}}

// The rows that Store.Prune deletes once they are old.
var (
	FinishedRuns = queries.Named("prune_runs")
)
