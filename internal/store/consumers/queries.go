// Package consumerstore holds the SQL of subscriptions' positions, heartbeats and pauses.
package consumerstore

import (
	"embed"

	"github.com/millrace/millrace/internal/store"
)

//go:embed shared postgres sqlite
var files embed.FS

var queries = &store.Queries{Files: files, Prepared: []string{"read_incarnation"}}
