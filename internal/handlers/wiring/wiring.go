// Package wiring gives each mortgage service the same Watermill router, middleware and event bus, on Millrace.
package wiring

import (
	"context"
	"log/slog"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/components/cqrs"
	"github.com/ThreeDotsLabs/watermill/components/metrics"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
)

// App is what one service is built on.
type App struct {
	Client *millrace.Client
	// Bus takes an [events.Contract], and adds it to the outbox in the transaction of the context.
	Bus *cqrs.EventBus

	router *message.Router
}

// New returns an App with no handlers, whose router reports to registry.
func New(client *millrace.Client, registry prometheus.Registerer, log *slog.Logger) (*App, error) {
	logger := watermill.NewSlogLoggerWithLevelMapping(log, map[slog.Level]slog.Level{slog.LevelInfo: slog.LevelDebug})
	router, err := message.NewRouter(message.RouterConfig{}, logger)
	if err != nil {
		return nil, err
	}
	metrics.NewPrometheusMetricsBuilder(registry, "watermill", "").AddPrometheusRouterMetrics(router)
	router.AddMiddleware(correlate, middleware.Recoverer, newBreaker().Middleware, middleware.Timeout(handlerTimeout))
	router.AddPlugin(client.InboxPlugin())

	bus, err := cqrs.NewEventBusWithConfig(client.Publisher(events.Key), cqrs.EventBusConfig{
		GeneratePublishTopic: func(p cqrs.GenerateEventPublishTopicParams) (string, error) {
			return events.RouteOf(p.Event).Topic, nil
		},
		Marshaler: events.Marshaler{},
		Logger:    logger,
	})
	if err != nil {
		return nil, err
	}
	return &App{Client: client, Bus: bus, router: router}, nil
}

// Subscribe adds all of a service's handlers, each of which finds its transaction with [millrace.TxFrom].
// Those of one topic form a group, which keeps an application's events in order. Other types are passed over.
func (a *App) Subscribe(consumer string, handlers ...cqrs.GroupEventHandler) error {
	processor, err := cqrs.NewEventGroupProcessorWithConfig(a.router, cqrs.EventGroupProcessorConfig{
		GenerateSubscribeTopic: func(p cqrs.EventGroupProcessorGenerateSubscribeTopicParams) (string, error) {
			return p.EventGroupName, nil
		},
		SubscriberConstructor: func(cqrs.EventGroupProcessorSubscriberConstructorParams) (message.Subscriber, error) {
			return a.Client.Subscriber(consumer)
		},
		AckOnUnknownEvent: true,
		Marshaler:         events.Marshaler{},
		Logger:            a.router.Logger(),
	})
	if err != nil {
		return err
	}
	groups := map[string][]cqrs.GroupEventHandler{}
	for _, handler := range handlers {
		topic := events.RouteOf(handler.NewEvent()).Topic
		groups[topic] = append(groups[topic], handler)
	}
	for topic, group := range groups {
		if err := processor.AddHandlersGroup(topic, group...); err != nil {
			return err
		}
	}
	return nil
}

// Run works until ctx ends. The router calls the handlers, and the client sends the outbox and works the runs.
func (a *App) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.router.Run(ctx) })
	group.Go(func() error { return a.Client.Run(ctx) })
	return group.Wait()
}
