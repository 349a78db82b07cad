// Package erasestore holds the SQL of erasing a key.
package erasestore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

//go:embed shared
var files embed.FS

var queries = &store.Queries{Files: files, Includes: searchstore.Files}
