package millrace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
)

var errNoTransaction = errors.New("millrace: publish: the message's context has no transaction, so the event could not commit with your state: " +
	"write msg.SetContext(ctx) with the context of a command or a handler, or with ContextWithTx(ctx, client.Bind(tx)); " +
	"for messages that stand alone, give the publisher PublisherCommits()")

// PublisherOption changes a [Client.Publisher].
type PublisherOption func(*publisherOptions)

type publisherOptions struct{ commits bool }

// PublisherCommits gives a message that has no transaction in its context one of its own. Such a
// message does not commit together with your state.
func PublisherCommits() PublisherOption { return func(o *publisherOptions) { o.commits = true } }

// Publisher returns a Watermill publisher that lives as long as the client, as a cqrs.EventBus needs. It adds
// each message to the outbox in the transaction of that message's context. A message with none is an error.
//
// key gives each message its Key, and "" means that it has no order. The metadata "type", or else the
// "name" that cqrs sets, is its Type. Watermill's delay metadata makes it a delayed event, as from [Tx.PublishAt].
func (c *Client) Publisher(key func(topic string, msg *message.Message) (string, error), opts ...PublisherOption) message.Publisher {
	p := &publisher{client: c, key: key}
	for _, opt := range opts {
		opt(&p.publisherOptions)
	}
	return p
}

type publisher struct {
	publisherOptions
	client *Client
	key    func(topic string, msg *message.Message) (string, error)
}

func (p *publisher) Publish(topic string, messages ...*message.Message) error {
	txOf := func(msg *message.Message) *Tx {
		tx, _ := TxFrom(msg.Context())
		return tx
	}
	if !p.commits && slices.ContainsFunc(messages, func(msg *message.Message) bool { return txOf(msg) == nil }) {
		return errNoTransaction
	}
	for len(messages) > 0 {
		ctx, tx, n := messages[0].Context(), txOf(messages[0]), 1
		for n < len(messages) && txOf(messages[n]) == tx {
			n++
		}
		var err error
		if together := messages[:n]; tx != nil {
			err = p.publishIn(ctx, tx, topic, together)
		} else {
			err = p.client.WithTx(ctx, func(ctx context.Context, tx *Tx) error { return p.publishIn(ctx, tx, topic, together) })
		}
		if err != nil {
			return err
		}
		messages = messages[n:]
	}
	return nil
}

func (p *publisher) publishIn(ctx context.Context, tx *Tx, topic string, messages []*message.Message) error {
	if p.key == nil {
		return errors.New(`millrace: publish: Publisher was given no key function: write one that returns each message's aggregate, or "" for no order`)
	} else if ours, other := p.client.cfg.Service, tx.client.cfg.Service; other != ours {
		return fmt.Errorf("millrace: publish: the publisher belongs to the service %q, but the transaction to %q: use that service's Publisher", ours, other)
	}
	return tx.publish(ctx, func(outbox messaging.Outbox) error { return outbox.Publish(ctx, tx.inner, topic, p.key, messages...) })
}

// Close does nothing, since a router closes a handler's publisher while others still use it.
func (*publisher) Close() error { return nil }

// String is all that a router tells middleware of a handler's publisher, so the client remembers whose name it is.
func (p *publisher) String() string {
	c := p.client
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(c.publishers, p)
	if i < 0 {
		i, c.publishers = len(c.publishers), append(c.publishers, p)
	}
	return c.publisherPrefix() + strconv.Itoa(i+1)
}

func (c *Client) publisherPrefix() string { return "millrace.Publisher:" + c.cfg.Service + ":" }

// publishReturned puts what a router's handler has returned into that handler's transaction.
func (c *Client) publishReturned(ctx context.Context, messages []*message.Message) error {
	suffix, ours := strings.CutPrefix(message.PublisherNameFromCtx(ctx), c.publisherPrefix())
	number, _ := strconv.Atoi(suffix)
	c.mu.Lock()
	named := c.publishers
	c.mu.Unlock()
	if !ours || number < 1 || number > len(named) {
		return Permanent(errors.New("millrace: the handler returned messages, which its publisher would send after the commit and could lose: " +
			"give router.AddHandler the publisher from client.Publisher, with nothing wrapped around it"))
	}
	tx, _ := TxFrom(ctx)
	return named[number-1].publishIn(ctx, tx, message.PublishTopicFromCtx(ctx), messages)
}

// Publisher returns a Watermill publisher that writes in tx. The metadata "partitionkey" is each message's
// Key. In all else it is like [Client.Publisher].
func (tx *Tx) Publisher() message.Publisher { return txPublisher{tx} }

type txPublisher struct{ tx *Tx }

func (p txPublisher) Publish(topic string, messages ...*message.Message) error {
	ctx := p.tx.ctx
	if len(messages) > 0 && messages[0].Context() != context.Background() {
		ctx = messages[0].Context()
	}
	return (&publisher{client: p.tx.client, key: p.key}).publishIn(ctx, p.tx, topic, messages)
}

// key warns once a topic of a message that has none, since its publisher may keep keys under another name.
func (p txPublisher) key(topic string, msg *message.Message) (string, error) {
	c, key := p.tx.client, messaging.KeyInMetadata(msg)
	if key != "" || messaging.CheckTopic(topic) != nil {
		return key, nil //nolint:nilerr // the outbox reports a bad topic
	} else if _, warned := c.keylessTopics.LoadOrStore(topic, true); !warned {
		c.telemetry.Log.Warn(`a message has no metadata "partitionkey", so it has no order: set that, or use Client.Publisher with a key function`, "topic", topic)
	}
	return "", nil
}

func (txPublisher) Close() error { return nil }
