package millrace

import (
	"cmp"
	"database/sql"
	"log/slog"

	"github.com/ThreeDotsLabs/watermill/message"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/adapter"
	"github.com/millrace/millrace/internal/messaging"
)

// Option changes how [Open] sets up a client.
type Option func(*options)

type options = adapter.Options

func newOptions(opts []Option) options {
	o := adapter.Apply(opts)
	o.Log = cmp.Or(o.Log, slog.Default())
	o.Traces = cmp.Or(o.Traces, otel.GetTracerProvider())
	return o
}

// WithDB uses the service's own pool, of any PostgreSQL driver or of modernc.org/sqlite, and
// leaves closing it to the caller. On PostgreSQL, set database.url as well if commits in
// other processes are to wake this one before its next poll. If the pool has a limit of 3 or
// more, Run keeps one of its connections for heartbeats and the forwarder.
func WithDB(db *sql.DB) Option { return func(o *options) { o.DB, o.Lent = db, nil } }

// WithLogger replaces [slog.Default].
func WithLogger(log *slog.Logger) Option { return func(o *options) { o.Log = log } }

// WithTracerProvider replaces OpenTelemetry's global provider.
func WithTracerProvider(provider trace.TracerProvider) Option {
	return func(o *options) { o.Traces = provider }
}

// WithTransport replaces Kafka with any Watermill publisher and subscribers, which the caller
// closes after the client. subscribe is called for each handler, and again if its
// subscription ends; it may be nil if there are none. Order then holds only if Publish
// returns after the message is stored, and a key's next message waits for the ack of the last.
func WithTransport(publisher message.Publisher, subscribe func(consumer, topic string) (message.Subscriber, error)) Option {
	return func(o *options) { o.Transport = &messaging.Transport{Publisher: publisher, Subscribe: subscribe} }
}
