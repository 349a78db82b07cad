// Package adapter lets millracepgx and millracetest reach what package millrace does not export.
// That package sets these functions. They cannot name its types, since it imports this one.
package adapter

import (
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/runs"
	"github.com/millrace/millrace/internal/store"
)

var (
	// Lend returns the millrace.Option that opens a client on pool.
	Lend func(pool store.LentPool) any
	// Inner returns the store's side of a *millrace.Tx.
	Inner func(tx any) *store.Tx
	// Choices says what a []millrace.Option asks for.
	Choices func(opts any) Chosen
	// PartsOf returns the inside of a *millrace.Client.
	PartsOf func(client any) Parts
)

// Chosen is what options put in place of the configured database and brokers.
type Chosen struct {
	Lent                store.LentPool
	HasDB, HasTransport bool
}

// Parts are those of a client that a test drives.
type Parts struct {
	Store  *store.Store
	Engine *runs.Engine
	// Destination makes a new one, which the caller closes.
	Destination func() messaging.Destination
}
