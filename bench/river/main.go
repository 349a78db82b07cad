// River enqueues or works jobs that do nothing, as a contender of the benchmark. It prints how many
// nanoseconds that took. It is a module of its own, so that Millrace's users do not inherit River.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

type emptyArgs struct {
	Number int `json:"n"`
}

func (emptyArgs) Kind() string { return "empty" }

type trial struct {
	pool             *pgxpool.Pool
	jobs             int
	writers, workers int
	cooldown         time.Duration
}

func main() {
	var t trial
	url := flag.String("url", "", "an empty database")
	connections := flag.Int("connections", 1, "the size of the pool")
	flag.IntVar(&t.jobs, "jobs", 1, "how many jobs")
	flag.IntVar(&t.writers, "writers", 0, "time the enqueueing, by so many writers")
	flag.IntVar(&t.workers, "workers", 0, "or else time the working, by so many workers")
	flag.DurationVar(&t.cooldown, "cooldown", river.FetchCooldownDefault, "the least time between fetches")
	flag.Parse()
	elapsed, err := t.measure(fmt.Sprintf("%s&pool_max_conns=%d", *url, *connections))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(elapsed.Nanoseconds())
}

func (t trial) measure(url string) (elapsed time.Duration, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if t.pool, err = pgxpool.New(ctx, url); err != nil {
		return 0, err
	}
	defer t.pool.Close()
	migrator, err := rivermigrate.New(riverpgxv5.New(t.pool), &rivermigrate.Config{Logger: warnings()})
	if err != nil {
		return 0, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return 0, err
	}
	if t.writers > 0 {
		return t.enqueue(ctx)
	}
	return t.work(ctx)
}

// timed keeps the set-up's dirty pages from being paid for on the clock.
func (t trial) timed(ctx context.Context, work func() error) (time.Duration, error) {
	if _, err := t.pool.Exec(ctx, "CHECKPOINT"); err != nil {
		return 0, err
	}
	began := time.Now()
	err := work()
	return time.Since(began), err
}

// verify fails unless each job is stored once, in that state.
func (t trial) verify(ctx context.Context, state string) error {
	var all, inState int
	err := t.pool.QueryRow(ctx, `SELECT count(*), count(DISTINCT args) FILTER (WHERE state = $1) FROM river_job`, state).Scan(&all, &inState)
	if err == nil && (all != t.jobs || inState != t.jobs) {
		return fmt.Errorf("of %d jobs, %d are stored and %d are %s", t.jobs, all, inState, state)
	}
	return err
}

func warnings() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}
