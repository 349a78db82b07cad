package inbox

import (
	"container/list"
	"context"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// entryOverhead is about what an entry's structs, header map and context take.
const entryOverhead = 1536

// entry is an event that waits for a transaction, or is in one.
type entry struct {
	inboxstore.Delivery
	identity string
	bytes    int
	// age orders the entries of different lines. The lowest is the oldest.
	age int64

	// These are a live event's.
	values    context.Context  // its message's, whose values a handler may ask for
	message   *message.Message // only if it waits for an ack
	partition int32
	offset    int64
	place     *list.Element // in its partition's backlog

	// These are a parked event's.
	row      inboxstore.QueueRow
	standing standing

	line *line
	// most is the size of the largest batch that it may join.
	most int

	attempts  *attempts // nil until it has failed alone
	suspicion suspicion
	rehearsed bool
}

// standing is how a parked event's last try left it. Unless it is in line, an entry that is done
// takes those behind it out of the dispatcher too.
type standing int

const (
	inLine        standing = iota
	inOthersHands          // a peer or an operator got to it first
	parkedAgain
)

// suspicion is how far an event is thought to kill its process. Each stage includes those before it.
type suspicion int

const (
	unrecorded suspicion = iota
	recorded             // its tries are, before they begin
	suspected
	deadly
)

func (in *Inbox) entryOf(msg *message.Message) *entry {
	e := &entry{Delivery: in.Headers.Identified(in.Headers.Typed(messaging.DeliveryOf(msg))), values: msg.Context()}
	e.identity, e.Order = in.Identity(in.Store, e.Delivery), messaging.OrderOf(in.Topic, e.Delivery)
	e.partition, e.offset = e.Place.V.Partition, e.Place.V.Offset
	e.bytes = entryOverhead + len(e.ID) + len(e.Key) + len(e.Payload)
	for name, value := range e.Headers {
		e.bytes += len(name) + len(value)
	}
	return e
}

// withValues is a context that also has the values of one which has ended.
type withValues struct {
	context.Context
	values context.Context
}

func (c withValues) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.values.Value(key)
}

// context adds e's record, and the values of its message, to ctx.
func (e *entry) context(ctx context.Context, topic string) context.Context {
	if e.values != nil {
		ctx = withValues{Context: ctx, values: e.values}
	}
	return messaging.WithDelivery(ctx, topic, e.Delivery)
}

func deliveriesOf(entries []*entry) []inboxstore.Delivery {
	deliveries := make([]inboxstore.Delivery, len(entries))
	for i, e := range entries {
		deliveries[i] = e.Delivery
	}
	return deliveries
}
