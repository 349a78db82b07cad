// Package warningstore holds the SQL of the warnings that operators see.
package warningstore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

//go:embed shared
var files embed.FS

var queries = &store.Queries{Files: files, Includes: runstore.Files}
