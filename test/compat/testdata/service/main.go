// Service is built against the release and against this tree, so it may use only the release's
// public API, and must stay one file. It numbers each account's entries from 1, and records which
// build handled each entry's event and which worked its run. It also answers repeatable requests.
//
//	service BUILD CONFIG [write]
//
// A build parks the events, and leaves the runs, of a key that starts with "not-for-BUILD".
// SIGUSR1 ends the writing, and SIGTERM the process.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/millrace/millrace"
)

const topic = "entries"

var accounts = []string{"ann", "bob", "cat", "dan", "eve", "fay", "gus", "hal", "not-for-released", "not-for-current"}

type entry struct {
	Account string
	Number  int
}

type service struct {
	*millrace.Client
	build string
	jobs  map[string]*millrace.Job[entry] // by account
}

func main() {
	if err := run(os.Args[1], os.Args[2], len(os.Args) > 3); err != nil {
		fmt.Fprintln(os.Stderr, "service:", err)
		os.Exit(1)
	}
}

func run(build, configPath string, writes bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	writing, stopWriting := signal.NotifyContext(ctx, syscall.SIGUSR1)
	defer stopWriting()
	cfg, err := millrace.LoadConfig(configPath)
	if err != nil {
		return err
	}
	client, err := millrace.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Migrate(ctx); err != nil {
		return err
	}
	s := &service{Client: client, build: build, jobs: map[string]*millrace.Job[entry]{}}
	if err := s.register(); err != nil {
		return err
	}
	ran := make(chan error, 1)
	go func() { ran <- client.Run(ctx) }()
	repeatable, err := s.NewIdempotent(func(*http.Request) string { return "ann" })
	if err != nil {
		return err
	}
	server := httptest.NewServer(s.till(repeatable))
	defer server.Close()
	fmt.Println("started at", server.URL)
	for turn := 0; writes && writing.Err() == nil; turn++ {
		// No command may fail, not even while the other build migrates.
		if err := s.write(context.WithoutCancel(ctx), accounts[turn%len(accounts)]); err != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
	fmt.Println("not writing")
	return <-ran
}

func (s *service) refuses(key string) bool { return strings.HasPrefix(key, "not-for-"+s.build) }

func (s *service) register() error {
	ordinary := millrace.FireAndForget(s.Client, "ordinary", s.work)
	for _, account := range accounts {
		switch {
		case s.refuses(account):
			s.jobs[account] = millrace.FireAndForget(s.Client, account, s.work, millrace.JobConcurrency(0))
		case strings.HasPrefix(account, "not-for-"):
			s.jobs[account] = millrace.FireAndForget(s.Client, account, s.work)
		default:
			s.jobs[account] = ordinary
		}
	}
	return s.Handle("mirror", topic, s.handle)
}

func (s *service) write(ctx context.Context, account string) error {
	return s.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		var number int
		if err := tx.QueryRowContext(ctx, `INSERT INTO accounts AS a (account, entries) VALUES ($1, 1)
			ON CONFLICT (account) DO UPDATE SET entries = a.entries + 1 RETURNING entries`, account).Scan(&number); err != nil {
			return err
		}
		if _, err := s.jobs[account].Enqueue(ctx, tx, entry{account, number}); err != nil {
			return err
		}
		return tx.Publish(ctx, millrace.Event{Topic: topic, Key: account, Type: "Entered", Payload: []byte(strconv.Itoa(number))})
	})
}

func (s *service) handle(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	if s.refuses(e.Key) {
		return millrace.Permanent(errors.New("this is for the other build"))
	}
	// The count gives the order of effects, since an aggregate is in one transaction at a time.
	_, err := tx.ExecContext(ctx, `INSERT INTO effects (account, turn, payload, build)
		VALUES ($1, (SELECT count(*) FROM effects WHERE account = $1), $2, $3)`, e.Key, string(e.Payload), s.build)
	return err
}

func (s *service) work(ctx context.Context, e entry) error {
	return s.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO worked (account, number, build) VALUES ($1, $2, $3)
			ON CONFLICT DO NOTHING`, e.Account, e.Number, s.build)
		return err
	})
}

// till answers with the build that ran the handler. At /parsed, outer middleware reads the form first.
func (s *service) till(repeatable func(http.Handler) http.Handler) http.Handler {
	guarded := repeatable(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Set-Cookie", "receipt=1")
		fmt.Fprint(w, s.build, " charged ", r.FormValue("amount"))
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/parsed" {
			r.FormValue("csrf")
		}
		guarded.ServeHTTP(w, r)
	})
}
