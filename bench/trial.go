package main

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

// A trial is one measurement's share of the servers. Close removes all that it made, so that
// no vacuum or garbage of one contender falls in the next one's time.
type trial struct {
	programs *programs
	postgres *postgres
	kafka    *kafkaBroker
	name     string
	dir      string
	topic    string // for the timed events
	url      string // set by createDatabase
	cleanups []func() error
}

func newTrial(programs *programs, postgres *postgres, kafka *kafkaBroker, name string) (*trial, error) {
	dir, err := proctest.NewScratchDir("millrace-bench-")
	if err != nil {
		return nil, err
	}
	return &trial{
		programs: programs, postgres: postgres, kafka: kafka,
		name: name, dir: dir.Path, topic: kafka.newTopicName(), cleanups: []func() error{dir.Remove},
	}, nil
}

func (t *trial) onClose(cleanup func() error) { t.cleanups = append(t.cleanups, cleanup) }

func (t *trial) Close() error {
	var err error
	for _, cleanup := range slices.Backward(t.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (t *trial) createDatabase(ctx context.Context, sqlite bool) (err error) {
	if sqlite {
		t.url = "sqlite:" + filepath.Join(t.dir, "outbox.db")
		return nil
	}
	if t.url, err = t.postgres.server.NewDatabase(ctx); err != nil {
		return err
	}
	t.dropOnClose(ctx, t.url)
	return nil
}

func (t *trial) dropOnClose(ctx context.Context, url string) {
	t.onClose(func() error { return t.postgres.drop(context.WithoutCancel(ctx), url) })
}

// background has run work until the trial closes.
func (t *trial) background(ctx context.Context, run func(context.Context) error) {
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	t.onClose(func() error {
		stop()
		return <-ended
	})
}

// settle keeps the set-up from being paid for on the clock: its garbage, which shares a heap
// with kfake, and its dirty pages.
func (t *trial) settle(ctx context.Context) error {
	runtime.GC()
	return t.postgres.checkpoint(ctx)
}

func (t *trial) createTopic(ctx context.Context, topic string, configs map[string]string) error {
	return t.createTopicOf(ctx, topic, partitions, configs)
}

func (t *trial) createTopicOf(ctx context.Context, topic string, partitions int32, configs map[string]string) error {
	if err := kafkatest.CreateTopic(ctx, t.kafka.addrs, topic, partitions, configs); err != nil {
		return err
	}
	t.onClose(func() error { return t.kafka.admin.DeleteTopic(topic) })
	return nil
}
