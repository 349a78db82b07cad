package millrace

import (
	"cmp"
	"errors"
	"fmt"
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
	group                    string
	groupSet, startAtNewest  bool
	allowGaps                bool
	concurrencySet, batchSet bool
	middleware               []message.HandlerMiddleware
	headers                  messaging.HeaderNames
	transport                *messaging.Transport // nil for Millrace's own Kafka consumer
	err                      error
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
// It is an error under [HandlerSource] and [WithTransport], where Millrace cannot hold offsets back.
func HandlerConcurrency(n int) HandlerOption {
	return func(o *handlerOptions) { o.Concurrency, o.concurrencySet = n, true }
}

// HandlerBatch overrides inbox.batch. Up to n events that are already waiting share one transaction,
// and one time limit. A batch never waits to fill. A handler can notice: its locks last longer, and the
// database's now() stands still. One whose SQL may change a setting gets a transaction for each event.
// Dynamic SQL counts as such, and so does a function in any language but SQL, PL/pgSQL and C.
//
// It is an error under [HandlerSource] and [WithTransport], where Millrace cannot hold offsets back.
func HandlerBatch(n int) HandlerOption {
	return func(o *handlerOptions) { o.Batch, o.batchSet = n, true }
}

// HandlerMiddleware puts Watermill middleware, such as Throttle or CircuitBreaker, around each call of
// the function given to [Client.Handle]. The first is the outermost. Only a commit or parking finishes an event,
// whatever the middleware returns. An event that it keeps from the handler spends no attempt, unless
// the error is [Permanent], and raises an alarm if that lasts.
//
// An event that is alone gets a transaction inside the middleware. In a batch, the middleware runs inside
// the shared transaction. It is an error with [Client.HandleBatch].
func HandlerMiddleware(m ...message.HandlerMiddleware) HandlerOption {
	return func(o *handlerOptions) { o.middleware = append(o.middleware, m...) }
}

// HandlerAllowGaps is for a handler that needs only each aggregate's newest event, as on a compacted topic. An
// event that is ahead of missing ones is applied at once, and one that comes after a later one is dropped.
// Without it, the first kind waits and the second is set aside, each with an alarm.
func HandlerAllowGaps() HandlerOption {
	return func(o *handlerOptions) { o.allowGaps = true }
}

// HandlerSource has the events come from a subscriber of your own, such as one for NATS, in place of
// Millrace's Kafka consumer. A message is acked only after its event has committed or parked. Its key
// is that of its Kafka record, or else the metadata "partitionkey". Order holds only if the subscriber
// delivers each key's messages in order. A pause ends the subscription, and a resume subscribes again.
// Close the subscriber after the client.
func HandlerSource(s message.Subscriber) HandlerOption {
	return func(o *handlerOptions) {
		if s == nil {
			o.err = errors.New("HandlerSource was given nil: pass a Watermill subscriber, or leave it out to read from Kafka")
		}
		o.transport = &messaging.Transport{Subscribe: func(string, string) (message.Subscriber, error) { return s, nil }}
	}
}

// HandlerGroup sets the id of the handler's Kafka consumer group, which is otherwise the consumer's
// name, a colon and the topic. Use it where a cluster's access rules prescribe the id, or to go on
// from the offsets of a consumer that Millrace replaces. The inbox still goes by the consumer's name.
//
// It is an error under [HandlerSource] and [WithTransport], where the subscriber is yours.
func HandlerGroup(id string) HandlerOption {
	return func(o *handlerOptions) { o.group, o.groupSet = id, true }
}

// HandlerStartAtNewest makes a new consumer pass over the records that the topic holds when it first
// starts. It does so once: after that, the consumer misses nothing that is written while it is
// down. It has no effect on a group that has offsets, or on a consumer that has saved a position.
//
// It is an error under [HandlerSource] and [WithTransport], where the subscriber is yours.
func HandlerStartAtNewest() HandlerOption {
	return func(o *handlerOptions) { o.startAtNewest = true }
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
	by              reader
}

// reader is what takes a subscription's events.
type reader int

const (
	eventFunction reader = iota
	batchFunction
	watermillCode
)

// resolve applies the options to the configured settings.
func (c *Client) resolve(s subscribing) (handlerOptions, error) {
	o := handlerOptions{Inbox: c.cfg.Inbox, transport: c.transport}
	for _, opt := range s.opts {
		opt(&o)
	}
	if err := cmp.Or(o.err, o.checkRanges(), checkHeaderNames(o.headers), o.checkFit(s.by)); err != nil {
		return o, err
	}
	if s.by == batchFunction {
		o.Batch = cmp.Or(o.Batch, wholeBatch)
	}
	o.Batch = max(o.Batch, 1)
	return o, nil
}

// checkFit finds options that cannot go together.
func (o handlerOptions) checkFit(by reader) error {
	switch {
	case o.transport != nil && (o.concurrencySet && o.Concurrency > 0 || o.batchSet && o.Batch > 1):
		return errors.New("HandlerConcurrency and HandlerBatch need Millrace's own Kafka consumer, which can hold offsets back: " +
			"leave them out, or leave out HandlerSource and WithTransport")
	case o.transport != nil && (o.groupSet || o.startAtNewest):
		return errors.New("HandlerGroup and HandlerStartAtNewest need Millrace's own Kafka consumer: set the same on your subscriber")
	case len(o.middleware) > 0 && by == batchFunction:
		return errors.New("HandlerMiddleware wraps one message, so it cannot go with HandleBatch: use Handle with HandlerBatch")
	case len(o.middleware) > 0 && by == watermillCode:
		return errors.New("HandlerMiddleware is for Handle: write router.AddMiddleware instead")
	case o.groupSet:
		return checkName("id of HandlerGroup", o.group)
	}
	return nil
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
