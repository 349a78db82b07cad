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

var queries = &store.Queries{Files: Files, Includes: searchstore.Files}

// The rows that Store.Prune deletes once they are old.
var (
	FinishedRuns = queries.Named("prune_runs")
)
