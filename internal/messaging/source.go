package messaging

import (
	"context"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/wait"
)

// Source is where handlers' events come from.
type Source interface {
	// Consume feeds receiver until ctx ends or the subscription fails. It calls consuming whenever
	// events can flow.
	Consume(ctx context.Context, sub inboxstore.Subscription, receiver Receiver, consuming func()) error
}

// Receiver is the inbox, as a source sees it.
type Receiver interface {
	// Read is for any Watermill subscriber. It returns when ctx ends or messages is closed, and nacks what is unfinished.
	Read(ctx context.Context, messages <-chan *message.Message)
	// Begin is for a source that can hold offsets back. Until ctx ends, the session calls finished for
	// each event that is. All of its partition's events before next then are.
	Begin(ctx context.Context, partitions []int32, finished func(partition int32, offset, next int64), check DatabaseCheck) Session
}

// DatabaseCheck fails, and ends the session, if the database may have lost events that the session has finished.
type DatabaseCheck func(ctx context.Context, on store.Querier) error

// Session takes the messages of some partitions, each partition's one at a time and in order.
type Session interface {
	// Offer queues msg at once. The source bounds what is unfinished.
	Offer(msg *message.Message)
	// Wait returns once the session's context has ended, and its last transaction too. Handlers
	// are cancelled when their grace ends, or patience does.
	Wait(patience context.Context)
}

// Consume implements Source. A Watermill subscriber cannot be asked, so one that stays open counts as consuming.
func (t Transport) Consume(ctx context.Context, sub inboxstore.Subscription, receiver Receiver, consuming func()) error {
	subscriber, err := wait.Get(ctx, func(context.Context) (message.Subscriber, error) { return t.Subscribe(sub.Consumer, sub.Topic) })
	if err != nil {
		return err
	}
	// The subscription outlasts ctx, to take the acks of the handlers that are in flight.
	subscribed, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	keep := context.AfterFunc(ctx, cancel)
	messages, err := wait.Get(subscribed, func(ctx context.Context) (<-chan *message.Message, error) {
		return subscriber.Subscribe(ctx, sub.Topic)
	})
	if keep(); err != nil {
		return err
	}
	defer time.AfterFunc(LongestBackoff, consuming).Stop()
	receiver.Read(ctx, messages)
	go func() { // a subscriber may close its channel only once somebody has taken what it was sending
		for msg := range messages {
			msg.Nack()
		}
	}()
	return nil
}
