package dbtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

const pgBouncerConf = `[databases]
* = %s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
admin_users = operator
pool_mode = transaction
default_pool_size = %d
max_client_conn = 500
server_login_retry = 1
server_round_robin = 1
log_connections = 0
log_disconnections = 0
%s
`

// A PgBouncer pools connections in transaction mode, on loopback. It hands its server
// connections out in turn, so that whatever relies on a session fails soon.
// It is removed by Close, or when this process ends.
type PgBouncer struct {
	url     *url.URL
	dir     *proctest.ScratchDir
	process *proctest.Process
}

// StartPgBouncer stands in front of a database, and opens at most poolSize connections to it.
// Each of settings is a line for its configuration.
func StartPgBouncer(ctx context.Context, databaseURL string, poolSize int, settings ...string) (*PgBouncer, error) {
	address, err := url.Parse(databaseURL)
	if err != nil {
		return nil, errors.New("PgBouncer needs a postgres:// URL")
	}
	dir, err := proctest.NewScratchDir("millrace-pgbouncer-")
	if err != nil {
		return nil, err
	}
	b := &PgBouncer{url: address, dir: dir}
	for range portAttempts {
		if err = b.launch(ctx, poolSize, settings); err == nil {
			return b, nil
		}
	}
	return nil, errors.Join(err, dir.Remove())
}

// URL is the database's address through the pooler.
func (b *PgBouncer) URL() string { return b.url.String() }

// Addr is the pooler's host and port.
func (b *PgBouncer) Addr() string { return b.url.Host }

// Close kills the pooler.
func (b *PgBouncer) Close() error {
	b.process.Kill()
	return b.dir.Remove()
}

// Operate gives one command, such as PAUSE, to PgBouncer's console.
func (b *PgBouncer) Operate(ctx context.Context, command string) error {
	console, err := pgconn.Connect(ctx, "postgres://operator@"+b.Addr()+"/pgbouncer?sslmode=disable")
	if err != nil {
		return err
	}
	return errors.Join(console.Exec(ctx, command).Close(), console.Close(ctx))
}

func (b *PgBouncer) launch(ctx context.Context, poolSize int, settings []string) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	args := []string{filepath.Join(b.dir.Path, "pgbouncer.ini")}
	if err := os.WriteFile(args[0], fmt.Appendf(nil, pgBouncerConf, connectString(b.url), port, poolSize, strings.Join(settings, "\n")), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		args = append([]string{"--user=nobody"}, args...) // It refuses to run as root.
	}
	onPath, _ := exec.LookPath("pgbouncer") // Debian keeps it off a user's PATH.
	if b.process, err = proctest.Launch(proctest.Command{Path: cmp.Or(onPath, "/usr/sbin/pgbouncer"), Args: args}); err != nil {
		return fmt.Errorf("start PgBouncer (`./task setup` installs it): %w", err)
	}
	if _, err := b.process.WaitLine(ctx, regexp.MustCompile("process up")); err != nil {
		b.process.Kill()
		return fmt.Errorf("start PgBouncer: %w\n%s", err, b.process.Output())
	}
	b.url.Host = loopback(port)
	return nil
}

func connectString(server *url.URL) string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	text := fmt.Sprintf("host=%s port=%s user=%s", server.Hostname(), cmp.Or(server.Port(), "5432"), quote(server.User.Username()))
	if password, set := server.User.Password(); set {
		text += " password=" + quote(password)
	}
	return text
}
