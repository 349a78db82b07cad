package pqconn

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"

	"github.com/lib/pq"
)

// ErrPooled marks an address that leads to a pooler. That would leave a session listening, and hand it to strangers.
var ErrPooled = errors.New("the database is behind a pooler")

// Listen calls ready once it listens on channel, and heard for each notification, until ctx ends or
// the connection fails. It uses a bare connection, since lib/pq's Listener redials where no context reaches.
func Listen(ctx context.Context, databaseURL string, password Password, channel string, ready func(), heard func(payload string)) error {
	address, err := translate(databaseURL)
	if err != nil {
		return err
	}
	query := address.Query()
	setDefault(query, "connect_timeout", briefConnectTimeout) // nothing else bounds this dial, which shutdown waits for
	if secret, err := password.ask(ctx); err != nil {
		return err
	} else if secret != "" {
		query.Set("password", secret)
	}
	address.RawQuery = query.Encode()
	if err := refusePooler(ctx, address.String()); err != nil {
		return err
	}
	notifications := make(chan *pq.Notification)
	conn, err := pq.NewListenerConn(address.String(), notifications)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() {
		if _, err := conn.Listen(channel); err != nil {
			_ = conn.Close()
			return
		}
		ready()
	})
	for notification := range notifications {
		heard(notification.Extra)
	}
	_ = conn.Close() // it has failed already, or ctx has closed it
	return conn.Err()
}

// refusePooler asks over a connection of its own, since a listener's returns no rows.
func refusePooler(ctx context.Context, address string) error {
	server, err := NewServer(address, Password{}, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	pool := sql.OpenDB(server.Connector(PoolOptions{}))
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	} else if err := conn.Close(); err != nil || !server.pooled.Load() {
		return err
	}
	return ErrPooled
}
