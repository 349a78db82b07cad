package admin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

const (
	// reachTimeout is how long a database may take to say its version, before its service is unknown.
	reachTimeout = 3 * time.Second
	// readTimeout bounds a read from a database that answers. A search may have to scan.
	readTimeout = 30 * time.Second
)

// Services is one view of several services. Each database is opened at its first use, and again after a failure.
type Services struct {
	members []*member
	log     *slog.Logger
}

type member struct {
	config config.Config
	// turn is held by the one caller who opens or closes the database. Unlike a mutex, it can be given up on.
	turn    chan struct{}
	monitor *Monitor // nil until the database is open
	lent    bool     // someone else closes it
	absent  error    // why it is never opened
}

// NewServices connects to nothing. It refuses two configurations of one service.
func NewServices(configs []config.Config, log *slog.Logger) (*Services, error) {
	s := &Services{log: log}
	for _, cfg := range configs {
		if slices.Contains(s.Names(), cfg.Service) {
			return nil, refuse(ErrBadRequest, "two configurations are for the service %s: give each service once", quote(cfg.Service))
		}
		s.members = append(s.members, &member{config: cfg, turn: make(chan struct{}, 1)})
	}
	return s, nil
}

// Alone is the view of m's service only. It needs no Close.
func (m *Monitor) Alone() *Services {
	return &Services{members: []*member{{config: m.Config, turn: make(chan struct{}, 1), monitor: m, lent: true}}}
}

// AddUnknown adds a service that this view may not read, so that its silence does not pass for calm.
func (s *Services) AddUnknown(name string, why error) {
	s.members = append(s.members, &member{config: config.Config{Service: name}, turn: make(chan struct{}, 1), absent: why})
}

// Names are in the order given.
func (s *Services) Names() []string {
	return mapped(s.members, func(m *member) string { return m.config.Service })
}

// Monitor returns a service whose database answers now, with this build's schema. It fails within a few seconds.
func (s *Services) Monitor(ctx context.Context, name string) (*Monitor, error) {
	at := slices.Index(s.Names(), name)
	if at < 0 {
		return nil, refuse(ErrNotFound, "the service %s is not in this view, which has %s", quote(name), some(s.Names()))
	}
	return within(ctx, reachTimeout, func(ctx context.Context) (*Monitor, error) {
		monitor, err := s.members[at].open(ctx, s.log)
		if err != nil {
			return nil, err
		}
		return monitor, monitor.Store.CheckSchema(ctx)
	})
}

func (m *member) open(ctx context.Context, log *slog.Logger) (*Monitor, error) {
	if m.absent != nil {
		return nil, m.absent
	}
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if m.monitor == nil {
		db, err := store.OpenExisting(ctx, m.config.Database, log)
		if err != nil {
			return nil, err
		}
		m.monitor = NewMonitor(Operator{Store: db, Config: m.config}, telemetry.New(m.config.Service, log, noop.NewTracerProvider()))
	}
	return m.monitor, nil
}

// Close closes the databases that were opened. It does not wait long for one that hangs.
func (s *Services) Close() error {
	return errors.Join(inParallel(s.members, func(m *member) error {
		_, err := within(context.Background(), time.Second, func(context.Context) (none struct{}, _ error) {
			m.turn <- none
			defer func() { <-m.turn }()
			if m.monitor == nil || m.lent {
				return none, nil
			}
			return none, m.monitor.Store.Close()
		})
		return err
	})...)
}

// ServiceStatus is the state of one of several services. Its JSON names are public.
type ServiceStatus struct {
	Service string  `json:"service"`
	Unknown bool    `json:"unknown"`
	Error   string  `json:"error,omitempty"`  // why it is unknown
	Status  *Status `json:"status,omitempty"` // unless it is unknown
}

// Status asks all the services at once.
func (s *Services) Status(ctx context.Context) []ServiceStatus {
	return inParallel(s.Names(), func(name string) ServiceStatus {
		status, err := ask(ctx, s, name, func(ctx context.Context, m *Monitor) (Status, error) { return m.Status(ctx) })
		if err != nil {
			return ServiceStatus{Service: name, Unknown: true, Error: telemetry.ErrorText(err)}
		}
		return ServiceStatus{Service: name, Status: &status}
	})
}

func ask[T any](ctx context.Context, s *Services, name string, read func(context.Context, *Monitor) (T, error)) (none T, _ error) {
	monitor, err := s.Monitor(ctx, name)
	if err != nil {
		return none, err
	}
	return within(ctx, readTimeout, func(ctx context.Context) (T, error) { return read(ctx, monitor) })
}

// within gives up on call at the limit, even if a driver ignores its context.
func within[T any](ctx context.Context, limit time.Duration, call func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("its database gave no answer in %s", limit))
	defer cancel()
	var value T
	ended := make(chan error, 1)
	go func() {
		var err error
		value, err = call(ctx)
		ended <- err
	}()
	select {
	case err := <-ended:
		if err == nil {
			return value, nil
		} else if ctx.Err() == nil {
			return none, err
		}
	case <-ctx.Done():
	}
	return none, context.Cause(ctx)
}

func inParallel[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	var all sync.WaitGroup
	for i, value := range from {
		all.Go(func() { to[i] = convert(value) })
	}
	all.Wait()
	return to
}
