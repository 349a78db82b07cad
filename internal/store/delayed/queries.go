// Package delayedstore holds the SQL of the events that wait for their time.
package delayedstore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
)

//go:embed shared postgres sqlite
var files embed.FS

var queries = &store.Queries{Files: files}
