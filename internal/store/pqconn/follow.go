package pqconn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/wait"
)

// The primary is asked this often whether it still is one, and has this long to answer.
const (
	followEvery    = 2 * time.Second
	followPatience = 3 * time.Second
)

// openLines knows which server each of a store's connections leads to. Whenever a dial finds a
// primary, it cuts the connections to any other server, also those that wait for an answer.
// lib/pq chooses a server only when it dials, and would keep them for ever.
type openLines struct {
	mu      sync.Mutex
	servers map[*line]string
	primary string
	// whilePrimary ends when another server is found to be the primary.
	whilePrimary context.Context
	endPrimary   context.CancelFunc
}

func newOpenLines() *openLines {
	c := &openLines{servers: map[*line]string{}}
	c.whilePrimary, c.endPrimary = context.WithCancel(context.Background())
	return c
}

// add takes note of a new connection. One that is pooled leads to whichever server its pooler uses now.
func (c *openLines) add(l *line, server string, isPrimary, pooled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.servers[l], l.pooled = server, pooled; !isPrimary {
		return
	}
	for other, its := range c.servers {
		switch {
		case its == server:
		case !pooled || !other.pooled:
			other.cut()
		case other.peer() == l.peer():
			c.servers[other] = server
		default: // its pooler may have followed too, or have died with the old primary
			other.cancelled.Store(true)
			other.cutIfSilent()
		}
	}
	if c.primary != server && c.primary != "" {
		c.endPrimary()
		c.whilePrimary, c.endPrimary = context.WithCancel(context.Background())
	}
	c.primary = server
}

func (c *openLines) remove(l *line) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.servers, l)
}

// WhilePrimary returns a context that ends when another server is found to be the primary.
func (s *Server) WhilePrimary() context.Context {
	c := s.open
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.whilePrimary
}

// hasStrays reports whether a connection leads elsewhere than to the last primary.
func (c *openLines) hasStrays() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, server := range c.servers {
		if server != c.primary {
			return true
		}
	}
	return false
}

// Follow dials whenever the connections at hand are in doubt, until ctx ends. A pool whose
// connections all hang on a dead primary would otherwise never make a new one.
func (s *Server) Follow(ctx context.Context, pool *sql.DB, connector driver.Connector) {
	for wait.Sleep(ctx, followEvery) {
		var writable bool
		asking, cancel := context.WithTimeout(ctx, followPatience)
		err := pool.QueryRowContext(asking, TakesWrites).Scan(&writable)
		cancel()
		if err == nil && writable && !s.open.hasStrays() {
			continue
		}
		// Each host before the primary may be silent.
		dialling, cancel := context.WithTimeout(ctx, followPatience+time.Duration(len(s.cfg.Multi))*s.cfg.ConnectTimeout)
		if conn, err := connector.Connect(dialling); err == nil {
			_ = conn.Close() // the dial has noted its server
		}
		cancel()
	}
}
