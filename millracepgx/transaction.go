package millracepgx

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// rollbackPatience is how long a silent server can hold up a rollback. pgx then closes the connection.
const rollbackPatience = time.Second

var (
	errStillOpen = errors.New("millracepgx: the transaction still has rows or a batch open: close them first")
	errGaveUp    = errors.New("millracepgx: a statement's context ended, which cost the transaction")
)

// transaction shares a connection between database/sql and native calls. When its context ends,
// database/sql rolls back from another goroutine and frees the connection. A native call must
// then neither race with that, nor run outside the transaction, nor in somebody else's.
type transaction struct {
	conn         *pgx.Conn
	socket       net.Conn
	stopWatching func() bool

	mu      sync.Mutex
	calls   int  // native ones, under way
	ending  bool // no native call may begin
	ended   bool // the socket is no longer ours to cut
	cut     bool
	discard bool
	gaveUp  bool   // pgx closed the connection because a call's own context ended, which is no outage
	release func() // for the last call to run
}

// call runs a native call, unless the transaction is over.
func (t *transaction) call(ctx context.Context, fn func()) error {
	t.mu.Lock()
	if t.ending {
		t.mu.Unlock()
		return pgx.ErrTxClosed
	}
	t.calls++
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.gaveUp = t.gaveUp || ctx.Err() != nil && t.conn.IsClosed()
		if t.calls--; t.calls == 0 && t.release != nil {
			t.free()
		}
	}()
	fn()
	return nil
}

// whenFree calls release once no native call is left.
func (t *transaction) whenFree(release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.release = release; t.calls == 0 {
		t.free()
	}
}

func (t *transaction) free() {
	if t.cut {
		_ = t.conn.Close(context.Background()) // so that the pool drops it; it fails at once
	} else if t.discard {
		ctx, cancel := context.WithTimeout(context.Background(), rollbackPatience)
		defer cancel()
		_ = t.conn.Close(ctx) // it closes the socket either way
	}
	t.release()
}

// Discard implements store.Session.
func (t *transaction) Discard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.discard = true
}

// HangUp implements store.Session. It times the commit out, and commit closes the connection. On any
// other error pgx would send a cancel, which ends the wait for the standby and shows the rows to others.
func (t *transaction) HangUp() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended {
		t.cut = true
		_ = t.socket.SetDeadline(time.Now())
	}
}

// interrupt ends a statement under way, which pgx then cancels on the server.
func (t *transaction) interrupt() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closeSocket()
}

func (t *transaction) closeSocket() {
	if t.ended {
		return
	}
	socket := t.socket
	if encrypted, ok := socket.(*tls.Conn); ok { // its own Close waits to say goodbye
		socket = encrypted.NetConn()
	}
	t.cut = true
	_ = socket.Close()
}

// stop ends native use. If that is in the middle of something it hangs up, and the server rolls back.
func (t *transaction) stop() (unusable error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ending = true
	if t.gaveUp {
		return errGaveUp
	} else if t.calls > 0 || t.conn.PgConn().IsBusy() {
		t.closeSocket()
		return errStillOpen
	}
	return nil
}

func (t *transaction) end() {
	t.stopWatching()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
}

func (t *transaction) wasCut() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cut
}

func (t *transaction) Commit() error {
	defer t.end()
	if unusable := t.stop(); unusable != nil {
		return unusable
	}
	return markIfLost(t.conn, commit(t.conn.PgConn()))
}

// Rollback has a context of its own. With the transaction's, which may have ended, pgx would drop the connection.
func (t *transaction) Rollback() error {
	defer t.end()
	if t.stop() != nil {
		return nil // the connection is closed, so the server has rolled back
	}
	ctx, cancel := context.WithTimeout(context.Background(), rollbackPatience)
	defer cancel()
	_, err := t.conn.Exec(ctx, "rollback")
	return markIfLost(t.conn, err)
}
