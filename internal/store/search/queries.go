// Package searchstore holds the SQL of the indexes that speed up searches.
package searchstore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
)

// Files has parts that the queries of other features include.
//
//go:embed shared postgres sqlite
var Files embed.FS

var queries = &store.Queries{Files: Files}
