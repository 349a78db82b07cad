// Package adapter lets millracepgx and millracetest reach what package millrace does not export.
package adapter

import (
	"context"
	"database/sql"
	"log/slog"

	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/runs"
	"github.com/millrace/millrace/internal/store"
)

// Options are what a millrace.Option sets.
type Options struct {
	// DB or Lent is the user's own pool.
	DB     *sql.DB
	Lent   store.LentPool
	Login  []store.Option
	Log    *slog.Logger
	Traces trace.TracerProvider
	// Transport is nil for Kafka.
	Transport *messaging.Transport
	// KafkaToken is nil unless it was given.
	KafkaToken *func(context.Context) (string, error)
	// Rehearse rolls back each event's first success, as a crash before the commit would do.
	Rehearse bool
	// Opened, if set, is given the client's parts.
	Opened func(Parts)
}

// Lend returns the option that opens a client on pool.
func Lend(pool store.LentPool) func(*Options) {
	return func(o *Options) { o.DB, o.Lent = nil, pool }
}

// Apply returns what opts ask for.
func Apply[Option ~func(*Options)](opts []Option) (o Options) {
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

// Parts are those of a client that a test drives.
type Parts struct {
	Store  *store.Store
	Engine *runs.Engine
	// Destination makes a new one, which the caller closes.
	Destination func() messaging.Destination
	// AwaitsRouter reports whether a router that was given the inbox plugin has yet to subscribe.
	AwaitsRouter func() bool
}

// Transaction is the store's side of a millrace.Tx, which embeds it. It shows nothing to other modules.
type Transaction struct{ inner *store.Tx }

// Wrap returns what a millrace.Tx embeds.
func Wrap(inner *store.Tx) Transaction { return Transaction{inner} }

func (t Transaction) unwrap() *store.Tx { return t.inner }

// Inner returns the store's side of a *millrace.Tx.
func Inner(tx interface{ unwrap() *store.Tx }) *store.Tx { return tx.unwrap() }
