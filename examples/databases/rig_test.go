package databases

import (
	"context"
	"database/sql"
	"log/slog"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// rig is a migrated client on a pool of the service's own.
type rig struct {
	*millrace.Client
	t     *testing.T
	url   string
	kafka *broker.Broker
}

// onBothDrivers runs test on lib/pq and on pgx's driver for database/sql.
func onBothDrivers(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	for _, driver := range []string{"postgres", "pgx"} {
		t.Run(driver, func(t *testing.T) { test(t, newRig(t, driver)) })
	}
}

func newRig(t *testing.T, driver string) *rig {
	t.Parallel()
	r := &rig{t: t, url: dbtest.Postgres(t), kafka: kafkatest.Fake(t, broker.Options{})}
	db, err := sql.Open(driver, r.url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })

	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Kafka.Brokers = "lending", r.kafka.Addrs()
	cfg.Kafka.CreateTopics = millrace.TopicLayout{Partitions: 2, Replicas: 1}
	cfg.Inbox.RetryParked, cfg.Runs.Poll = 100*time.Millisecond, 50*time.Millisecond
	cfg.Runs.Lease = 4 * time.Second
	r.Client, err = millrace.Open(t.Context(), cfg, millrace.WithDB(db), millrace.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	require.NoError(t, r.Migrate(t.Context()))
	_, err = db.Exec(`CREATE TABLE loans (id text PRIMARY KEY, cents bigint NOT NULL);
		CREATE TABLE entries (id bigserial PRIMARY KEY, note text NOT NULL)`)
	require.NoError(t, err)
	return r
}

func (r *rig) start() {
	ended := make(chan error, 1)
	go func() { ended <- r.Run(r.t.Context()) }()
	r.t.Cleanup(func() { assert.NoError(r.t, <-ended) })
}

// await waits until query, which returns one value, returns want.
func (r *rig) await(want, query string) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		var got sql.NullString
		assert.NoError(t, r.DB().QueryRow(query).Scan(&got))
		assert.Equal(t, want, got.String)
	}, time.Minute, 10*time.Millisecond, query)
}

const entries = "SELECT string_agg(note, ' ' ORDER BY id) FROM entries"

func record(ctx context.Context, tx *millrace.Tx, note string) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO entries (note) VALUES ($1)", note)
	return err
}
