package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/testkit/debeziumtest"
)

const (
	debeziumName   = "debezium"
	debeziumJava   = "-Xmx512m -XX:+UseParallelGC"
	debeziumWarmUp = 100_000 // events, for the JIT compiler
	clockTick      = 10 * time.Millisecond
)

// debezium is the connector of config/debezium.yaml, tuned, in a JVM that is already warm.
// In a drain, nothing records its rows as sent.
// The waits let batches fill, which pays under load only.
func debezium(pollMillis, lingerMillis int) contender {
	d := newWarmDebezium(pollMillis, lingerMillis, openMillraceOutbox)
	return contender{name: debeziumName, load: d.load, start: d.start, writer: debeziumWriter}
}

// An outbox is a table that Debezium reads, and the way to fill it.
type outbox struct {
	db       *sql.DB
	truncate string
	publish  func(ctx context.Context, topic string, series events) error
}

func openMillraceOutbox(ctx context.Context, t *trial) (outbox, error) {
	client, err := openMillrace(ctx, t)
	if err != nil {
		return outbox{}, err
	}
	t.onClose(client.Close)
	return outbox{db: client.DB(), truncate: "TRUNCATE millrace_outbox, millrace_aggregates", publish: func(ctx context.Context, topic string, series events) error {
		return publish(ctx, client, topic, series)
	}}, nil
}

func newWarmDebezium(pollMillis, lingerMillis int, open func(context.Context, *trial) (outbox, error)) *warmDebezium {
	return &warmDebezium{open: open, tuning: map[string]string{
		"max.batch.size": "4096", "max.queue.size": "16384", "producer.override.batch.size": "900000",
		"producer.override.max.in.flight.requests.per.connection": "5",
		"poll.interval.ms": strconv.Itoa(pollMillis), "producer.override.linger.ms": strconv.Itoa(lingerMillis),
	}}
}

// warmDebezium is the current trial's worker.
type warmDebezium struct {
	open    func(context.Context, *trial) (outbox, error)
	tuning  map[string]string
	connect *debeziumtest.Connect
	atStart consumption
}

func slotName(t *trial) string { return strings.ReplaceAll(t.topic, "-", "_") }

// debeziumWriter commits to Millrace's outbox. Naming a slot keeps it from waking a forwarder that is not there.
func debeziumWriter(ctx context.Context, t *trial) (writer, error) {
	cfg := millraceConfig(t.url, t.kafka.addrs)
	cfg.Forwarder.DebeziumSlot = slotName(t)
	return runningWriter(ctx, t, cfg)
}

func markerTopic(t *trial) string { return t.topic + "-marker" }

// load leaves the worker warm and its connector stopped, with a marker and then the backlog to send.
func (d *warmDebezium) load(ctx context.Context, t *trial, backlog events) error {
	table, err := d.open(ctx, t)
	if err != nil {
		return err
	}
	d.connect, err = debeziumtest.Start(ctx, debeziumtest.Options{
		DatabaseURL: t.url, Brokers: t.kafka.addrs, Name: slotName(t),
		Properties: d.tuning, Java: strings.Fields(debeziumJava),
	})
	if err != nil {
		return err
	}
	// A database cannot be dropped while its slot is in use.
	t.onClose(func() error {
		return errors.Join(d.connect.Close(), d.awaitSlots(context.WithoutCancel(ctx), table.db, 0))
	})
	if err := d.warmUp(ctx, t, table); err != nil {
		return fmt.Errorf("warm Debezium up: %w", err)
	}
	if err := t.createTopic(ctx, markerTopic(t), nil); err != nil {
		return err
	}
	if err := table.publish(ctx, markerTopic(t), events{count: 1, aggregates: 1, bytes: 1}); err != nil {
		return err
	}
	return table.publish(ctx, t.topic, backlog)
}

func (d *warmDebezium) warmUp(ctx context.Context, t *trial, table outbox) error {
	topic, series := t.topic+"-warm-up", events{count: debeziumWarmUp, aggregates: 10_000, bytes: 256}
	if err := t.createTopic(ctx, topic, nil); err != nil {
		return err
	}
	if err := d.awaitSlots(ctx, table.db, 1); err != nil { // A snapshot would warm other code.
		return err
	}
	if err := table.publish(ctx, topic, series); err != nil {
		return err
	}
	if err := d.await(ctx, series.count, func() (int, error) { return t.kafka.count(topic) }); err != nil {
		return err
	}
	if err := d.connect.Stop(ctx); err != nil {
		return err
	}
	if err := d.awaitSlots(ctx, table.db, 0); err != nil {
		return err
	}
	_, err := table.db.ExecContext(ctx, table.truncate)
	return err
}

// awaitSlots waits until that many of the database's replication slots are being read.
func (d *warmDebezium) awaitSlots(ctx context.Context, db *sql.DB, active int) error {
	const query = `SELECT (count(*) = $1)::int FROM pg_replication_slots WHERE active AND database = current_database()`
	err := awaitProgress(ctx, 1, func() (holds int, err error) {
		err = db.QueryRowContext(ctx, query, active).Scan(&holds)
		return holds, err
	})
	if err != nil {
		return fmt.Errorf("wait for %d active slots: %w\n%s", active, err, d.connect.Output())
	}
	return nil
}

// start starts the clock when the marker arrives, so that reconnecting is not on it.
func (d *warmDebezium) start(ctx context.Context, t *trial) (running, error) {
	if err := d.connect.Resume(ctx); err != nil {
		return nil, err
	}
	err := d.await(ctx, 1, func() (int, error) { return t.kafka.count(markerTopic(t)) })
	if err == nil {
		d.atStart, err = consumedSoFar(d.connect.PID())
		d.atStart.Started = time.Now()
	}
	return d, err
}

func (d *warmDebezium) await(ctx context.Context, goal int, progress func() (int, error)) error {
	return fleet{d.connect.Process}.await(ctx, goal, progress)
}

// stop returns the CPU time since start, and the peak memory of the JVM's whole life.
func (d *warmDebezium) stop(context.Context) (consumption, error) {
	defer d.connect.Kill()
	used, err := consumedSoFar(d.connect.PID())
	used.Started, used.CPU = d.atStart.Started, used.CPU-d.atStart.CPU
	return used, err
}

// consumedSoFar measures a process that still runs, on Linux.
func consumedSoFar(pid int) (consumption, error) {
	user, userErr := procNumber(pid, "stat", `\)(?: \S+){11} (\d+)`)
	system, systemErr := procNumber(pid, "stat", `\)(?: \S+){12} (\d+)`)
	peakKiB, peakErr := procNumber(pid, "status", `VmHWM:\s+(\d+)`)
	return consumption{CPU: time.Duration(user+system) * clockTick, PeakBytes: peakKiB << 10}, errors.Join(userErr, systemErr, peakErr)
}

func procNumber(pid int, file, pattern string) (int64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, fmt.Errorf("measure Debezium, which needs Linux: %w", err)
	}
	match := regexp.MustCompile(pattern).FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("/proc/%d/%s has no %s", pid, file, pattern)
	}
	return strconv.ParseInt(string(match[1]), 10, 64)
}
