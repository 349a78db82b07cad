package pqconn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

// yieldPatience is how long a dial waits for the other pools to give a connection up.
const yieldPatience = 5 * time.Second

// Pools share the connections that a server allows. While one of them is refused for a limit, none keeps
// a connection idle. database/sql alone would let one pool sit on them all.
type Pools struct {
	mu      sync.Mutex
	sizes   map[*sql.DB]int
	waiting int // dials that were refused
}

// Open adds a pool of at most size connections.
func (p *Pools) Open(connector driver.Connector, size int) *sql.DB {
	c := &yieldingConnector{Connector: connector, pools: p}
	c.pool = sql.OpenDB(c)
	c.pool.SetMaxOpenConns(size)
	c.pool.SetMaxIdleConns(size)
	c.pool.SetConnMaxIdleTime(5 * time.Minute)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sizes == nil {
		p.sizes = map[*sql.DB]int{}
	}
	p.sizes[c.pool] = size
	return c.pool
}

func (p *Pools) countWaiting(change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting += change
	for pool, size := range p.sizes {
		if p.waiting > 0 {
			size = 0
		}
		pool.SetMaxIdleConns(size)
	}
}

type yieldingConnector struct {
	driver.Connector
	pools    *Pools
	pool     *sql.DB
	dialling atomic.Int64
}

func (c *yieldingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	c.dialling.Add(1)
	defer c.dialling.Add(-1)
	conn, err := c.Connector.Connect(ctx)
	if !c.needsRoom(err) {
		return conn, err
	}
	c.pools.countWaiting(1)
	defer c.pools.countWaiting(-1)
	for since := time.Now(); pq.As(err, pqerror.TooManyConnections) != nil && time.Since(since) < yieldPatience; {
		conn, err = c.Connector.Connect(ctx) // it spaces its attempts
	}
	return conn, err
}

// needsRoom reports whether err is a reason for the pools to yield. When the whole server is full, strangers
// may take what they give up, so then they do it only for a pool that has nothing.
func (c *yieldingConnector) needsRoom(err error) bool {
	refusal := pq.As(err, pqerror.TooManyConnections)
	if refusal == nil {
		return false
	}
	const roleLimit, databaseLimit = "InitializeSessionUserId", "CheckMyDatabase" // the text is translated
	return refusal.Routine == roleLimit || refusal.Routine == databaseLimit || int64(c.pool.Stats().OpenConnections) <= c.dialling.Load()
}

// Close is called by the pool's own.
func (c *yieldingConnector) Close() error {
	if closer, ok := c.Connector.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
