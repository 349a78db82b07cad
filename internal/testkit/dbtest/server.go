package dbtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"strings"
)

// portAttempts allows for another process taking a port between our choosing and the server's binding it.
const portAttempts = 3

// Options shape a Server.
type Options struct {
	// Durable turns fsync on, as benchmarks need. Commits survive Crash either way.
	Durable bool
	// Settings are added to postgresql.conf, and override ours.
	Settings map[string]string
}

// A Server is a throwaway PostgreSQL on loopback. It is removed by Close, or when this process ends.
type Server struct {
	sandbox *sandbox
	port    int
	running bool
}

// Start creates a server and returns once it accepts connections.
func Start(opts Options) (*Server, error) {
	sandbox, err := newSandbox()
	if err != nil {
		return nil, err
	}
	s := &Server{sandbox: sandbox}
	if err := s.initialize(opts); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// URL is the superuser's address for the database "postgres".
func (s *Server) URL() string {
	return "postgres://postgres@" + s.Addr() + "/postgres?sslmode=disable"
}

// Addr is the server's host and port.
func (s *Server) Addr() string { return loopback(s.port) }

// NewDatabase creates an empty database and returns its URL.
func (s *Server) NewDatabase(ctx context.Context) (string, error) {
	db, err := createDatabase(ctx, s.URL())
	return db.url, err
}

// Crash ends every server process at once, with no checkpoint. Restart then recovers from the WAL.
func (s *Server) Crash() error { return s.shutDown("immediate") }

// Stop disconnects the clients and shuts down cleanly.
func (s *Server) Stop() error { return s.shutDown("fast") }

// Restart starts the server on the same port and data, after stopping it if it runs.
func (s *Server) Restart() error {
	if err := s.Stop(); err != nil {
		return err
	}
	return s.launch()
}

// Close ends the server and deletes its data.
func (s *Server) Close() error { return s.sandbox.remove() }

func (s *Server) initialize(opts Options) error {
	err := s.sandbox.run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return err
	}
	// initdb made this file, so it keeps its owner.
	if err := os.WriteFile(s.sandbox.path("data/postgresql.auto.conf"), opts.conf(), 0o600); err != nil {
		return err
	}
	return s.launchOnFreePort()
}

func (s *Server) launchOnFreePort() (err error) {
	for range portAttempts {
		if s.port, err = freePort(); err != nil {
			return err
		}
		if err = s.launch(); err == nil {
			return nil
		}
	}
	return err
}

func (s *Server) launch() error {
	logFile := s.sandbox.path("server.log")
	if err := s.sandbox.run("pg_ctl", "start", "--log", logFile, "-o", fmt.Sprintf("-p %d", s.port)); err != nil {
		log, readErr := os.ReadFile(logFile)
		return errors.Join(fmt.Errorf("%w%s", err, log), readErr)
	}
	s.running = true
	return nil
}

func (s *Server) shutDown(mode string) error {
	if !s.running {
		return nil
	}
	if err := s.sandbox.run("pg_ctl", "stop", "--mode", mode); err != nil {
		return err
	}
	s.running = false
	return nil
}

func (o Options) conf() []byte {
	settings := map[string]string{
		"listen_addresses":        "127.0.0.1",
		"unix_socket_directories": "",
		"max_connections":         "500",
	}
	if !o.Durable {
		settings["fsync"] = "off"
		settings["full_page_writes"] = "off"
	}
	maps.Copy(settings, o.Settings)
	escape := strings.NewReplacer(`'`, `''`, `\`, `\\`)
	var conf []byte
	for name, value := range settings {
		conf = fmt.Appendf(conf, "%s = '%s'\n", name, escape.Replace(value))
	}
	return conf
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
