// Package statusstore holds the SQL of the counts and checks that show how a service fares.
package statusstore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
)

//go:embed shared postgres sqlite
var files embed.FS

var queries = &store.Queries{Files: files}
