package millrace

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/adapter"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/hunt"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/messaging/inbox"
	"github.com/millrace/millrace/internal/messaging/kafka"
	"github.com/millrace/millrace/internal/runs"
	"github.com/millrace/millrace/internal/store"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
)

var (
	errClosed      = errors.New("millrace: the client is closed")
	errNilFunction = errors.New("the function is nil")
)

// Client is one service's outbox, inbox and background work. It is safe for concurrent use.
type Client struct {
	cfg       config.Config
	store     *store.Store
	routine   consumerstore.Routine
	wakeups   *store.Wakeups
	telemetry *telemetry.Telemetry
	monitor   *admin.Monitor
	kafka     kafka.Cluster
	transport *messaging.Transport // nil means Kafka
	rehearse  bool

	// lifetime ends at Close, which then waits for background.
	lifetime   context.Context // it is the client's own, not a caller's
	end        context.CancelFunc
	background sync.WaitGroup
	guarding   sync.Once // starts the pruning of requests
	pruneInbox func()    // starts that, once

	mu         sync.Mutex
	running    bool
	inboxes    map[inboxstore.Subscription]*consumer
	consumers  []*consumer                       // those that Run subscribes
	routers    []*atomic.Pointer[message.Router] // one for each plugin
	publishers []*publisher                      // those whose names a router may know
	slots      *inbox.Slots
	engine     *runs.Engine
	// misregistered is for Run to report, since a job's constructor returns no error.
	misregistered error
	keylessTopics sync.Map // of which Tx.Publisher has warned
	subscribers   sync.Map // a domain event's type to its subscriberList
}

// Open connects to the database. It does not need Kafka to be up, nor the schema to exist.
func Open(ctx context.Context, cfg Config, opts ...Option) (*Client, error) {
	settings, o := cfg.internal(), newOptions(opts)
	cluster, err := kafkaCluster(o, &settings)
	if err != nil {
		return nil, fmt.Errorf("millrace: %w", err)
	}
	if err := settings.Validate(); err != nil {
		return nil, fmt.Errorf("millrace: %w", err)
	}
	c := &Client{
		cfg: settings, transport: o.Transport, kafka: cluster, rehearse: o.Rehearse,
		telemetry: telemetry.New(cfg.Service, o.Log, o.Traces),
		inboxes:   map[inboxstore.Subscription]*consumer{},
	}
	c.telemetry.Stalls.After = settings.Forwarder.AlarmAge
	switch {
	case o.Lent != nil && o.Login != nil:
		err = errors.New("WithDatabasePassword cannot reach a pgx pool: set the password in the pool's BeforeConnect")
	case o.Lent != nil:
		c.store, err = store.Borrow(ctx, o.Lent, settings.Database, c.telemetry.Log)
	case o.DB != nil:
		c.store, err = store.Adopt(ctx, o.DB, settings.Database, c.telemetry.Log, o.Login...)
	default:
		c.store, err = store.Open(ctx, settings.Database, c.telemetry.Log, o.Login...)
	}
	if err != nil {
		return nil, fmt.Errorf("millrace: %w", err)
	}
	c.slots = inbox.NewSlots(c.store.HandlerSlots())
	c.routine = consumerstore.NewRoutine(c.store)
	c.monitor = admin.NewMonitor(admin.Operator{Store: c.store, Config: settings}, c.telemetry)
	c.wakeups = store.NewWakeups(c.store, c.telemetry.Quiet)
	c.engine = &runs.Engine{Config: settings.Runs, Grace: settings.ShutdownGrace, Store: c.store, Telemetry: c.telemetry, Wakeups: c.wakeups, Hunt: hunt.New()}
	c.lifetime, c.end = context.WithCancel(context.Background())
	c.pruneInbox = sync.OnceFunc(func() {
		c.untilClose(func(ctx context.Context) { inbox.Prune(ctx, c.store, settings.Inbox, c.telemetry) })
	})
	c.background.Go(func() { c.wakeups.Announce(c.lifetime) })
	c.background.Go(func() { c.monitor.Heartbeat(c.lifetime) })
	if o.Opened != nil {
		o.Opened(adapter.Parts{Store: c.store, Engine: c.engine, Destination: c.destination, AwaitsRouter: c.awaitsRouter})
	}
	return c, nil
}

// Migrate creates or upgrades Millrace's tables. Replicas may call it at the same time.
func (c *Client) Migrate(ctx context.Context) error {
	if err := c.store.Migrate(ctx); err != nil {
		return fmt.Errorf("millrace: %w", err)
	}
	return nil
}

// DB returns the connection pool, for reads and for the service's own migrations.
func (c *Client) DB() *sql.DB { return c.store.DB() }

// Close stops Run and the subscribers if they are still going, waits for them as [Client.Run] describes,
// and closes the pool unless that came from [WithDB].
func (c *Client) Close() error {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.background.Wait()
	return c.store.Close()
}

// untilClose runs a loop that middleware needs, whether or not Run is called.
func (c *Client) untilClose(loop func(context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lifetime.Err() == nil {
		c.background.Go(func() { loop(c.lifetime) })
	}
}

// register makes a change that Run must see from its start.
func (c *Client) register(what string, change func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running {
		return fmt.Errorf("millrace: %s must be registered before Run", what)
	}
	if err := change(); err != nil {
		return fmt.Errorf("millrace: %s: %w", what, err)
	}
	return nil
}
