package millrace_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/millrace/millrace"
)

// A service starts from a YAML file.
func ExampleOpen() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "millrace-example-")
	exitOn(err)
	defer func() { exitOn(os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "service.yaml")
	exitOn(os.WriteFile(path, fmt.Appendf(nil, "service: lending\ndatabase:\n  url: sqlite:%s/lending.db\n", dir), 0o600))

	cfg, err := millrace.LoadConfig(path)
	exitOn(err)
	client, err := millrace.Open(ctx, cfg)
	exitOn(err)
	defer client.Close()
	fmt.Println(cfg.Service, cfg.Forwarder.Lease, client.Migrate(ctx))
	// Output: lending 15s <nil>
}

// A service keeps its own pool.
func ExampleWithDB() {
	ctx := context.Background()
	db, err := sql.Open("sqlite", ":memory:")
	exitOn(err)
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would have a memory of its own

	cfg := millrace.DefaultConfig()
	cfg.Service = "lending"
	client, err := millrace.Open(ctx, cfg, millrace.WithDB(db))
	exitOn(err)
	exitOn(client.Close())
	fmt.Println("still open:", db.PingContext(ctx) == nil)
	// Output: still open: true
}

// Code that begins and commits its own transactions publishes in them.
func ExampleClient_Bind() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	open := func(id string, end func(*sql.Tx) error) {
		tx, err := service.DB().BeginTx(ctx, nil)
		exitOn(err)
		exitOn(service.Bind(tx).Publish(ctx, millrace.Event{Topic: "loans", Key: id, Type: "LoanOpened"}))
		exitOn(end(tx))
	}
	open("loan-1", (*sql.Tx).Rollback)
	open("loan-2", (*sql.Tx).Commit)
	service.printOutbox(ctx)
	// Output: LoanOpened loan-2
}

// A repeated request gets the first answer, and has no second effect.
func ExampleClient_NewIdempotent() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()

	opened := 0
	user := func(*http.Request) string { return "the signed-in user" }
	repeatable, err := service.NewIdempotent(user, millrace.IdempotentFor(time.Hour))
	exitOn(err)
	handler := repeatable(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		opened++
		id := fmt.Sprint("loan-", opened)
		service.publish(r.Context(), millrace.Event{Topic: "loans", Key: id, Type: "LoanOpened"})
		fmt.Fprint(w, id)
	}))
	for range 2 {
		request, answer := httptest.NewRequest(http.MethodPost, "/loans", nil), httptest.NewRecorder()
		request.Header.Set("Idempotency-Key", "form-42")
		handler.ServeHTTP(answer, request)
		fmt.Println(answer.Code, answer.Body)
	}
	service.printOutbox(ctx)
	// Output:
	// 200 loan-1
	// 200 loan-1
	// LoanOpened loan-1
}

// Health checks, metrics and the console can live in the service's own server.
func ExampleClient_AdminHandler() {
	service := openExampleService(context.Background())
	defer service.remove()

	mux := http.NewServeMux()
	mux.Handle("/millrace/", http.StripPrefix("/millrace", service.AdminHandler()))

	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/millrace/readyz", nil))
	fmt.Println(answer.Code)
	// Output: 200
}

// The metrics can join the service's own registry.
func ExampleClient_Metrics() {
	ctx := context.Background()
	service := openExampleService(ctx)
	defer service.remove()
	service.publish(ctx, millrace.Event{Topic: "loans", Type: "LoanOpened"})

	registry := prometheus.NewRegistry()
	registry.MustRegister(service.Metrics())
	families, err := registry.Gather()
	exitOn(err)
	for _, family := range families {
		if family.GetName() == "millrace_outbox_pending" {
			fmt.Println(family.GetName(), family.GetMetric()[0].GetGauge().GetValue())
		}
	}
	// Output: millrace_outbox_pending 1
}

// After a commit of your own, Wake spares the event the wait for the forwarder's next poll.
func ExampleClient_Wake() {
	ctx, done := context.Background(), make(chan struct{})
	service := openExampleService(ctx)
	defer service.remove()

	exitOn(service.Handle("ledger", "loans", func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		fmt.Println(e.Key, e.Type)
		close(done)
		return nil
	}))
	var running sync.WaitGroup
	running.Go(func() { service.runUntil(ctx, done) })

	tx, err := service.DB().BeginTx(ctx, nil)
	exitOn(err)
	exitOn(service.Bind(tx).Publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"}))
	exitOn(tx.Commit())
	service.Wake()

	running.Wait()
	// Output: loan-1 LoanOpened
}

// A key belongs to one request: the same key with another body is refused.
func ExampleClient_NewIdempotent_otherBody() {
	service := openExampleService(context.Background())
	defer service.remove()

	idempotent, err := service.NewIdempotent(func(*http.Request) string { return "the signed-in user" }, millrace.IdempotentMaxBytes(4096))
	exitOn(err)
	handler := idempotent(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		service.publish(r.Context(), millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanRepaid"})
		w.WriteHeader(http.StatusCreated)
	}))
	for _, body := range []string{"cents=500", "cents=900"} {
		request, answer := httptest.NewRequest(http.MethodPost, "/payments", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Idempotency-Key", "form-42")
		handler.ServeHTTP(answer, request)
		fmt.Println(body, answer.Code)
	}
	// Output:
	// cents=500 201
	// cents=900 422
}
