package inbox

import (
	"cmp"
	"context"

	"github.com/ThreeDotsLabs/watermill/message"
)

// streamWatched allows for a subscriber that delivers several messages at once.
const streamWatched = 16

// Read implements messaging.Receiver. Nothing can hold back the offsets of a user's own subscriber,
// so each message is acked only when its event is finished.
func (in *Inbox) Read(ctx context.Context, messages <-chan *message.Message) {
	ctx, cancel := context.WithCancel(ctx)
	stream := &engine{
		work: func(ctx context.Context, t transaction) verdict { return in.receive(ctx, t, nil) },
		done: func(batch []*entry) { batch[0].message.Ack() },
	}
	stream.open(ctx, in.Grace, newDispatcher(0, 1), newFirstTries(streamWatched))
	defer func() {
		cancel()
		left := stream.wait()
		in.keepAttempts(left...)
		for _, e := range left {
			e.message.Nack()
		}
	}()
	for age := int64(0); ; age++ {
		select {
		case <-ctx.Done():
			return
		case msg, open := <-messages:
			if !open {
				return
			}
			e := in.entryOf(msg)
			e.message, e.age = msg, age
			stream.mu.Lock()
			stream.queue.add(cmp.Or(e.Key, e.identity), e)
			stream.pump()
			stream.mu.Unlock()
		}
	}
}
