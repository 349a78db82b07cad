// Package clockstore holds the SQL of repairing the times that a fast clock has stored.
package clockstore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

//go:embed shared
var files embed.FS

var queries = &store.Queries{Files: files, Includes: runstore.Files}
