package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store/pqconn"
	"github.com/millrace/millrace/internal/wait"
)

// pools keep users' work from starving claims and heartbeats. On SQLite, where one transaction
// is open at a time, and when the caller brings a pool, all three are the same.
type pools struct {
	users      *sql.DB // for transactions, and for users' own SQL
	forwarding *sql.DB // for the forwarder's frequent statements
	db         *sql.DB // for the store's other statements
	// Only our own pools on PostgreSQL have these.
	server *pqconn.Server
	dialer driver.Connector // db's
	// Only pools that draw on a lent one have these.
	lent     LentPool
	lentSize int
}

// byIndexAlways sets up the forwarder's sessions. A kept plan may be made while the outbox is
// empty, and must still serve a backlog of millions.
const byIndexAlways = `SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
	SET enable_bitmapscan = off; SET jit = off`

const (
	forwarderConnections = 4 // a scan, the shortcut and settling, and one more since runs are claimed and ended here too
	storeConnections     = 4
)

func onePool(db *sql.DB) pools { return pools{users: db, forwarding: db, db: db} }

func openPools(cfg config.Database, log *slog.Logger, opts []Option) (pools, error) {
	password, err := findPassword(cfg, opts)
	if err != nil {
		return pools{}, err
	}
	if cfg.URL == "" {
		return pools{}, errors.New("database.url is empty: set it, or bring a *sql.DB")
	}
	all := new(pqconn.Pools)
	if path, ok := config.SQLitePath(cfg.URL); ok {
		connector, err := sqliteConnector(path)
		if err != nil {
			return pools{}, err
		}
		return onePool(all.Open(guardedConnector{connector}, cfg.MaxConnections)), nil
	}
	server, err := pqconn.NewServer(cfg.URL, password, log)
	if err != nil {
		return pools{}, err
	}
	connector := func(opts pqconn.PoolOptions) driver.Connector {
		opts.Unprepared = !cfg.Prepare
		return server.Connector(opts)
	}
	dialer := connector(pqconn.PoolOptions{OneRoundTrip: true})
	return pools{
		users:      all.Open(connector(pqconn.PoolOptions{BeforeBegin: forbidden}), cfg.MaxConnections),
		forwarding: all.Open(connector(pqconn.PoolOptions{OneRoundTrip: true, Session: byIndexAlways}), forwarderConnections),
		db:         all.Open(dialer, storeConnections),
		server:     server, dialer: dialer,
	}, nil
}

// followPrimary keeps the pools on whichever server the address leads to, until stop.
func (p pools) followPrimary() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	if p.server != nil {
		following.Go(func() { p.server.Follow(ctx, p.db, p.dialer) })
	}
	return func() {
		cancel()
		following.Wait()
	}
}

func (p pools) close() error { return errors.Join(p.users.Close(), p.forwarding.Close(), p.db.Close()) }

// connect makes the first connection. Processes that switch a new SQLite file to WAL
// together get SQLITE_BUSY at once, whatever their busy timeout.
func connect(ctx context.Context, db *sql.DB) error {
	backoff := wait.Backoff{Min: 5 * time.Millisecond, Max: 200 * time.Millisecond}
	for failures := 1; ; failures++ {
		err := db.PingContext(ctx)
		if !sqliteBusy(err) || failures == 20 || !wait.Sleep(ctx, backoff.After(failures)) {
			return err
		}
	}
}
