// Package adapter lets millracepgx and millracetest reach what package millrace does not export.
// That package sets these functions. They cannot name its types, since it imports this one.
package adapter

import "github.com/millrace/millrace/internal/store"

var (
	// Lend returns the millrace.Option that opens a client on pool.
	Lend func(pool store.LentPool) any
	// Inner returns the store's side of a *millrace.Tx.
	Inner func(tx any) *store.Tx
)
