package millrace

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
)

// wholeBatch is the default size of a batch under HandleBatch.
const wholeBatch = 500

// HandlerOption changes how one handler consumes. It wins over the settings of [InboxConfig].
type HandlerOption func(*handlerOptions)

type handlerOptions struct {
	config.Inbox
	groupOptions
	concurrencySet, batchSet bool
	middleware               []message.HandlerMiddleware
	headers                  messaging.HeaderNames
}

// HandlerAttempts overrides inbox.attempts.
func HandlerAttempts(attempts int) HandlerOption {
	return func(o *handlerOptions) { o.Attempts = attempts }
}

// HandlerTimeout overrides inbox.timeout.
func HandlerTimeout(limit time.Duration) HandlerOption {
	return func(o *handlerOptions) { o.Timeout = limit }
}

// HandlerConcurrency overrides inbox.concurrency. Up to n transactions run at once in this process,
// on any aggregates, whatever their partitions. Each aggregate keeps its order, and an event that
// waits for its next attempt holds up its own aggregate only. With 0, each partition has one
// transaction at a time.
//
// It is an error under [Client.NewInbox] and [WithTransport], where Millrace cannot hold offsets back.
func HandlerConcurrency(n int) HandlerOption {
	return func(o *handlerOptions) { o.Concurrency, o.concurrencySet = n, true }
}

// HandlerBatch overrides inbox.batch. Up to n events that are already waiting share one transaction,
// and one time limit. A batch never waits to fill. A handler can notice: its locks last longer, the
// database's now() stands still, and one event's SET LOCAL lasts into the next.
//
// It is an error under [Client.NewInbox] and [WithTransport], where Millrace cannot hold offsets back.
func HandlerBatch(n int) HandlerOption {
	return func(o *handlerOptions) { o.Batch, o.batchSet = n, true }
}

// HandlerMiddleware puts Watermill middleware, such as Throttle or CircuitBreaker, around each of the
// handler's transactions. The first is the outermost. Only a commit or parking finishes an event,
// whatever the middleware returns. An event that it keeps from the handler spends no attempt, unless
// the error is [Permanent], and raises an alarm if that lasts. It is an error with batches.
func HandlerMiddleware(m ...message.HandlerMiddleware) HandlerOption {
	return func(o *handlerOptions) { o.middleware = append(o.middleware, m...) }
}

// HandlerHeaders names the headers in which another producer puts an event's id and its type, such
// as "id" for Debezium's outbox router and "__TypeId__" for Spring. Records with equal ids are one
// event. An empty name leaves that default. A record that lacks the header, or that Millrace wrote,
// is read as usual.
//
// Naming an id header changes how the inbox knows those records, so one that was applied before
// the change takes effect again if it is read again. Pause the consumer while you deploy it.
func HandlerHeaders(id, typ string) HandlerOption {
	return func(o *handlerOptions) { o.headers = messaging.HeaderNames{ID: id, Type: typ} }
}

// subscribing is a request for an inbox.
type subscribing struct {
	consumer, topic string
	opts            []HandlerOption
	whole           bool // the handler takes batches
	direct          bool // the subscriber is the user's
}

// resolve applies the options to the configured settings.
func (s subscribing) resolve(configured config.Inbox, log *slog.Logger) (handlerOptions, error) {
	o := handlerOptions{Inbox: configured}
	for _, opt := range s.opts {
		opt(&o)
	}
	if err := errors.Join(o.checkRanges(), checkHeaderNames(o.headers)); err != nil {
		return o, err
	}
	if s.whole {
		o.Batch = cmp.Or(o.Batch, wholeBatch)
	}
	if s.direct && (o.concurrencySet && o.Concurrency > 0 || o.batchSet && o.Batch > 1) {
		return o, errors.New("HandlerConcurrency and HandlerBatch need Millrace's own Kafka consumer, which can hold offsets back: " +
			"use Handle without WithTransport, or leave them out")
	} else if s.direct && (o.Concurrency > 0 || o.Batch > 1) {
		log.Warn("inbox.concurrency and inbox.batch are ignored under Inbox and WithTransport, where each event has a transaction of its own",
			"consumer", s.consumer, "topic", s.topic)
		o.Concurrency, o.Batch = 0, 1
	}
	if o.Batch = max(o.Batch, 1); len(o.middleware) > 0 && (o.Batch > 1 || s.whole) {
		return o, errors.New("HandlerMiddleware wraps one message, so it cannot go with HandleBatch, or with HandlerBatch or inbox.batch above 1: " +
			"use Handle with HandlerBatch(1)")
	}
	return o, nil
}

func (o handlerOptions) checkRanges() error {
	switch {
	case o.Attempts < 1 || o.Timeout <= 0:
		return errors.New("HandlerAttempts and HandlerTimeout must be above zero")
	case o.Concurrency < 0 || o.Concurrency > config.MaxConcurrency:
		return fmt.Errorf("HandlerConcurrency (inbox.concurrency) must be 0 to %d, not %d", config.MaxConcurrency, o.Concurrency)
	case o.batchSet && (o.Batch < 1 || o.Batch > config.MaxBatch):
		return fmt.Errorf("HandlerBatch (inbox.batch) must be 1 to %d, not %d", config.MaxBatch, o.Batch)
	case slices.ContainsFunc(o.middleware, func(m message.HandlerMiddleware) bool { return m == nil }):
		return errors.New("HandlerMiddleware was given nil")
	}
	return nil
}

func checkHeaderNames(names messaging.HeaderNames) error {
	for _, name := range []string{names.ID, names.Type} {
		if name == "" {
			continue
		} else if err := checkName("name of a header in HandlerHeaders", name); err != nil {
			return err
		} else if strings.TrimSpace(name) != name {
			return fmt.Errorf("HandlerHeaders was given %q, which starts or ends with a space", name)
		}
	}
	if names.ID != "" && names.ID == names.Type {
		return fmt.Errorf("HandlerHeaders was given %q for both the id and the type, which would make all events of a type one event", names.ID)
	}
	return nil
}
