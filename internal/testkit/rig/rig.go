// Package rig runs a service on real servers for a test, and waits for what it does.
package rig

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// Rig is one service: its database, a broker, and a client that is migrated but not running.
type Rig struct {
	*millrace.Client
	T      *testing.T
	Config millrace.Config
	Kafka  *broker.Broker
	Logs   *LogBuffer
}

type Tuning = func(*millrace.Config)

// OnBoth runs test on a rig of each database.
func OnBoth(t *testing.T, test func(*testing.T, *Rig), tunings ...Tuning) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		test(t, New(t, url, tunings...))
	})
}

func OnPostgres(t *testing.T, tunings ...Tuning) *Rig {
	t.Helper()
	t.Parallel()
	return New(t, dbtest.Postgres(t), tunings...)
}

func New(t *testing.T, url string, tunings ...Tuning) *Rig {
	t.Helper()
	r := Open(t, url, tunings...)
	r.Exec("CREATE TABLE effects (n integer NOT NULL, aggregate text NOT NULL, value text NOT NULL)")
	return r
}

// Open is New on a database that has the table of effects already.
func Open(t *testing.T, url string, tunings ...Tuning) *Rig {
	t.Helper()
	cfg, kafka := millrace.DefaultConfig(), kafkatest.Fake(t, broker.Options{})
	require.NoError(t, kafka.CreateTopic(Loans, 4, nil))
	quick := millrace.Backoff{Min: 2 * time.Millisecond, Max: 50 * time.Millisecond}
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "lending", url, kafka.Addrs()
	cfg.Forwarder.Backoff, cfg.Inbox.Backoff = quick, quick
	r := Connect(t, cfg, tunings...)
	r.Kafka = kafka
	require.NoError(t, r.Migrate(t.Context()))
	return r
}

// Connect only opens a client: it starts no broker, and does not migrate. A failed test shows the log.
func Connect(t *testing.T, cfg millrace.Config, tunings ...Tuning) *Rig {
	t.Helper()
	r := &Rig{T: t, Config: cfg, Logs: &LogBuffer{}}
	r.Config.ShutdownGrace = 10 * time.Millisecond // many tests stop a handler that waits for its context
	for _, tune := range tunings {
		tune(&r.Config)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.Logs)
		}
	})
	return r.Replica()
}

// Load is Connect with the settings in a file.
func Load(t *testing.T, file string) *Rig {
	t.Helper()
	cfg, err := millrace.LoadConfig(file)
	require.NoError(t, err)
	return Connect(t, cfg)
}

// Around gives the rig's SQL, events and waits to a client that the test opened in another way.
func Around(t *testing.T, client *millrace.Client) *Rig { return &Rig{T: t, Client: client} }

// Replica returns another client of the same service.
func (r *Rig) Replica(opts ...millrace.Option) *Rig {
	r.T.Helper()
	opts = append(append(r.driver(), opts...), millrace.WithLogger(slog.New(slog.NewTextHandler(r.Logs, nil))))
	cfg := r.Config
	cfg.Admin.Token = cmp.Or(cfg.Admin.Token, AdminToken)
	client, err := millrace.Open(r.T.Context(), cfg, opts...)
	require.NoError(r.T, err)
	r.T.Cleanup(func() { assert.NoError(r.T, client.Close()) })
	peer := *r
	peer.Client = client
	return &peer
}

// Start runs the client until stop, or the end of the test.
func (r *Rig) Start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- r.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(r.T, Receive(r.T, ended))
	})
	r.T.Cleanup(stop)
	return stop
}

func (r *Rig) IsPostgres() bool { return strings.HasPrefix(r.Config.Database.URL, "postgres") }

const Century = 100 * 365 * 24 * time.Hour

func KeepingEverything(cfg *millrace.Config) {
	cfg.Forwarder.Retention, cfg.Inbox.Retention, cfg.Runs.Retention = Century, Century, Century
	cfg.Inbox.RetryParked, cfg.Runs.Lease = 0, 2*time.Second
}
