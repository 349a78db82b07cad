package millrace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/forwarder"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/wait"
)

// lastSends bounds how long a stop waits for the forwarder to send what the last handlers and runs have committed.
const lastSends = 2 * time.Second

// Run does the client's background work until ctx ends. It then takes no new work, gives the handlers and
// runs in flight [Config.ShutdownGrace] to finish, cancels the rest, and returns nil. It outlives outages
// of Kafka and of the database, and fails only at its start.
func (c *Client) Run(ctx context.Context) error {
	if err := c.beginRun(); err != nil {
		return err
	}
	defer c.endRun()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.lifetime, cancel)()
	if err := c.awaitSchema(ctx); err != nil || ctx.Err() != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	// What serves the workers ends after them.
	serving, endServing := context.WithCancel(context.WithoutCancel(ctx))
	defer endServing()
	group.Go(func() error {
		c.store.KeepSpare(serving)
		return nil
	})
	var workers sync.WaitGroup
	workers.Go(func() { c.wakeups.Listen(ctx) })
	workers.Go(func() { c.monitor.LogAlarms(ctx) })
	workers.Go(func() { c.engine.Run(ctx) })
	workers.Go(func() { c.repairTimes(ctx) })
	if c.cfg.Admin.Listen != "" {
		group.Go(func() error { return c.monitor.Serve(serving) })
	}
	if c.cfg.Forwarder.Enabled {
		group.Go(func() error { return c.forward(serving) })
	}
	for _, consumer := range c.consumers {
		workers.Go(func() { consumer.run(ctx) })
	}
	<-ctx.Done()
	workers.Wait()
	c.awaitLastSends(serving)
	endServing()
	return group.Wait()
}

// awaitLastSends lets the forwarder empty the outbox, if this process has handlers or runs that may have added to it.
func (c *Client) awaitLastSends(ctx context.Context) {
	c.mu.Lock()
	consumers := slices.Collect(maps.Values(c.inboxes))
	works := len(consumers)+len(c.routers)+len(c.engine.Kinds) > 0
	c.mu.Unlock()
	if !c.wakeups.ForwardsHere.Load() || !works {
		return
	}
	for _, consumer := range consumers {
		if consumer.awaitIfStopping != nil {
			consumer.awaitIfStopping()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, min(lastSends, c.cfg.ShutdownGrace))
	defer cancel()
	for wait.Sleep(ctx, 5*time.Millisecond) {
		if pending, _ := outboxstore.HasPending(ctx, c.store); !pending { // after an error it is left to a peer
			return
		}
	}
}

func (c *Client) beginRun() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	sends := c.cfg.Forwarder.Enabled && c.cfg.Forwarder.DebeziumSlot == ""
	switch {
	case c.lifetime.Err() != nil:
		return errClosed
	case c.running:
		return errors.New("millrace: Run is already running")
	case c.cfg.Forwarder.DebeziumSlot != "" && !c.store.HasReplicationSlots():
		return errors.New("millrace: forwarder.debezium_slot needs PostgreSQL")
	case c.misregistered != nil:
		return c.misregistered
	case c.transport == nil && len(c.cfg.Kafka.Brokers) == 0 && sends:
		return errors.New("millrace: kafka.brokers is empty, but the forwarder needs it: a service with no events sets forwarder.enabled to false")
	case c.transport != nil && sends && c.transport.Publisher == nil:
		return errors.New("millrace: WithTransport has no publisher, but forwarder.enabled is true")
	}
	for _, consumer := range c.consumers {
		transport, _ := consumer.source.(*messaging.Transport)
		if err := c.checkSource(transport); err != nil {
			return fmt.Errorf("millrace: %w", err)
		}
	}
	c.running = true
	c.background.Add(1)
	return nil
}

func (c *Client) endRun() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = false
	c.background.Done()
}

// awaitSchema waits out a database that is down, but not one with the wrong schema.
func (c *Client) awaitSchema(ctx context.Context) (wrong error) {
	everySecond := func(int) time.Duration { return time.Second }
	// It fails only when ctx ends, which is Run's normal end.
	_ = c.telemetry.Loop("starting", "cannot reach the database; trying again").Retry(ctx, everySecond, time.Minute, func(ctx context.Context) error {
		err := c.store.CheckSchema(ctx)
		if err != nil && ctx.Err() == nil && !c.store.IsOutage(err) {
			wrong = fmt.Errorf("millrace: %w", err)
			return nil
		}
		return err
	})
	return wrong
}

func (c *Client) forward(ctx context.Context) error {
	c.wakeups.ForwardsHere.Store(true)
	defer c.wakeups.ForwardsHere.Store(false)
	f := forwarder.Forwarder{
		Service: c.cfg.Service, Config: c.cfg.Forwarder, MaxMessageBytes: c.cfg.Kafka.MaxMessageBytes,
		Store: c.store, Destination: c.destination(), Telemetry: c.telemetry, Wake: c.wakeups.Signal(store.Events),
	}
	return f.Run(ctx)
}

func (c *Client) destination() messaging.Destination {
	if c.transport != nil {
		return c.transport
	}
	return c.kafka.Publisher(forwarder.SendTimeout(c.cfg.Forwarder.Lease))
}
