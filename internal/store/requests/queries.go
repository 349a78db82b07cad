// Package requeststore holds the SQL of the answers to repeatable requests.
package requeststore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
)

//go:embed shared
var files embed.FS

var queries = &store.Queries{Files: files}

// The rows that Store.Prune deletes once they are old.
var (
	ExpiredRequests = queries.Named("prune_requests")
)
