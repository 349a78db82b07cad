package millracetest

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/adapter"
	"github.com/millrace/millrace/internal/broker"
)

// quickPoll is the longest that anything idles before it looks for work again.
const quickPoll = 20 * time.Millisecond

// Service is a migrated client with a database and a broker of its own, which end with the
// test. Register handlers, jobs and schedules before the first [Service.Settle] or
// [Service.Advance], which calls Run.
type Service struct {
	// Client is the real client. Give it to the code under test.
	*millrace.Client
	// Brokers are the embedded broker's addresses, for a Watermill subscriber of the test's own.
	Brokers []string

	t       testing.TB
	metrics *prometheus.Registry
	start   func()
	stopped context.Context // its cause is why Run returned

	parts       adapter.Parts
	dialect     dialect
	retryParked time.Duration
	stranger    stranger
}

// Option changes what [New] sets up.
type Option func(*options)

type options struct {
	cfg      millrace.Config
	twice    bool
	postgres *string // the URL, if Postgres was given
	open     []millrace.Option
}

// Configure lets change edit the settings. It must leave the database, the brokers and the
// retentions as they are, since [Service.Settle] reads what they keep.
func Configure(change func(*millrace.Config)) Option { return func(o *options) { change(&o.cfg) } }

// With passes opts on to [millrace.Open]. A pool, from WithDB or millracepgx.WithPool, needs
// [Postgres]. WithTransport fails the test, since the service has a broker of its own.
func With(opts ...millrace.Option) Option {
	return func(o *options) { o.open = append(o.open, opts...) }
}

// New returns a service whose topics are created as needed, whose retries hardly wait, and
// whose warnings go to the test's log.
func New(t testing.TB, opts ...Option) *Service {
	t.Helper()
	kafka, err := broker.Start(broker.Options{AutoCreateTopics: true})
	must(t, err)
	t.Cleanup(kafka.Close)
	kafka.AnswerFetchesWithin(quickPoll)

	o := options{cfg: quickConfig(filepath.Join(t.TempDir(), "service.db"), kafka.Addrs())}
	for _, opt := range opts {
		opt(&o)
	}
	var parts adapter.Parts
	o.open = append(o.open, func(own *adapter.Options) {
		own.Rehearse, own.Opened = o.twice, func(opened adapter.Parts) { parts = opened }
	})
	client, dialect := o.openClient(t)

	stopped, stop := context.WithCancelCause(context.Background())
	s := &Service{Client: client, Brokers: kafka.Addrs(), t: t, metrics: prometheus.NewRegistry(), stopped: stopped}
	s.parts, s.dialect, s.retryParked = parts, dialect, o.cfg.Inbox.RetryParked
	s.start = sync.OnceFunc(func() { go func() { stop(client.Run(context.Background())) }() })
	t.Cleanup(s.stranger.close)
	must(t, client.Migrate(t.Context()))
	must(t, s.metrics.Register(client.Metrics()))
	if o.twice {
		_, err = client.DB().ExecContext(t.Context(), dialect.repeatRuns)
		must(t, err)
	}
	return s
}

func (o *options) openClient(t testing.TB) (*millrace.Client, dialect) {
	t.Helper()
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	opts := append([]millrace.Option{millrace.WithLogger(log)}, o.open...)
	switch chosen := adapter.Apply(opts); {
	case chosen.Transport != nil:
		must(t, errors.New("With cannot take WithTransport: Settle and Deliver need the embedded broker"))
	case o.postgres != nil:
		return openOnPostgres(t, *o.postgres, o.cfg, opts), postgresDialect()
	case chosen.DB != nil || chosen.Lent != nil:
		must(t, errors.New("With was given a pool: give Postgres(url) too, so that the test has a schema of its own"))
	}
	return open(t, o.cfg, opts), sqliteDialect()
}

func open(t testing.TB, cfg millrace.Config, opts []millrace.Option) *millrace.Client {
	t.Helper()
	client, err := millrace.Open(t.Context(), cfg, opts...)
	must(t, err)
	t.Cleanup(func() { must(t, client.Close()) })
	return client
}

func quickConfig(databasePath string, brokers []string) millrace.Config {
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "test", "sqlite:"+databasePath, brokers
	cfg.Kafka.CreateTopics = millrace.TopicLayout{Partitions: 4, Replicas: 1}
	quick := millrace.Backoff{Min: time.Millisecond, Max: 20 * time.Millisecond}
	cfg.Forwarder.Backoff, cfg.Inbox.Backoff = quick, quick
	cfg.Forwarder.Poll, cfg.Runs.Poll = quickPoll, quickPoll
	cfg.Inbox.RetryParked, cfg.ShutdownGrace = 0, 100*time.Millisecond
	return cfg
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("millracetest: %v", err)
	}
}
