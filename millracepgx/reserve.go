package millracepgx

import (
	"context"
	"database/sql/driver"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	reserveSize = 3
	reserveIdle = time.Minute
	// poolPatience bounds the wait for a pool that had room a moment ago.
	poolPatience = time.Second
)

// reserving takes connections from the user's pool while that has room, and else from a small one of its own.
// Users' reads can fill their pool for a long time, and heartbeats and the forwarder cannot wait for them.
type reserving struct {
	driver.Connector
	users, reserve *pgxpool.Pool
}

func withReserve(users *pgxpool.Pool) (driver.Connector, error) {
	cfg := users.Config() // a copy, with the user's hooks
	cfg.MaxConns, cfg.MinConns, cfg.MinIdleConns, cfg.MaxConnIdleTime = reserveSize, 0, 0, reserveIdle
	reserve, err := pgxpool.NewWithConfig(context.Background(), cfg) // it does not dial
	return reserving{stdlib.GetPoolConnector(users), users, reserve}, err
}

func (r reserving) Connect(ctx context.Context) (driver.Conn, error) {
	if stat := r.users.Stat(); stat.AcquiredConns() < stat.MaxConns() {
		brief, cancel := context.WithTimeout(ctx, poolPatience)
		defer cancel()
		if conn, err := r.Connector.Connect(brief); err == nil || brief.Err() == nil {
			return conn, err
		}
	}
	if conn, err := stdlib.GetPoolConnector(r.reserve).Connect(ctx); err == nil {
		return conn, nil
	}
	return r.Connector.Connect(ctx) // the server may allow no more connections than the pool has
}

// Close is called by database/sql.
func (r reserving) Close() error {
	r.reserve.Close()
	return nil
}
