package kafka

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/wait"
)

const topicPoll = time.Second

var errTopicReplaced = errors.New("the topic was deleted and made again")

// topicWatch vouches that a topic is still the one that a subscription began with. A fetch
// goes by name and offset, so it would go on from the middle of a new topic of that name. It vouches for the
// database too, so that nothing that is fetched after a restore goes before what must be read again.
type topicWatch struct {
	reader        logReader
	id            string
	asked         wait.Signal
	checkDatabase func(context.Context) error

	mu   sync.Mutex
	next chan struct{} // closed by the first check to pass that has not yet begun
}

// confirm returns a channel that closes once all that was read before the call is known to
// come from this topic. If it does not, the subscription ends instead.
func (w *topicWatch) confirm() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.next == nil {
		w.next = make(chan struct{})
	}
	w.asked.Raise()
	return w.next
}

// await is confirm for a caller that waits.
func (w *topicWatch) await(ctx context.Context) error {
	select {
	case <-w.confirm():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// run returns nil when ctx ends, and an error when the topic is gone or is another one.
func (w *topicWatch) run(ctx context.Context, trouble *trouble) error {
	var waiting []chan struct{}
	for rest := topicPoll; w.asked.Wait(ctx, rest); {
		w.mu.Lock()
		if w.next != nil {
			waiting, w.next = append(waiting, w.next), nil
		}
		w.mu.Unlock()
		switch topic, err := w.reader.describe(); {
		case ctx.Err() != nil:
		case errors.Is(err, sarama.ErrUnknownTopicOrPartition):
			return err
		case err != nil:
			trouble.note(err)
			rest = topicPoll / 4
		case topic.id != w.id:
			return errTopicReplaced
		case len(waiting) > 0 && !w.databaseIsTheSame(ctx):
			rest = topicPoll / 4
		default:
			for _, confirmed := range waiting {
				close(confirmed)
			}
			waiting, rest = nil, topicPoll
			trouble.clearIfQuiet()
		}
	}
	return nil
}

// databaseIsTheSame keeps quiet about an outage, which the saving of positions reports.
func (w *topicWatch) databaseIsTheSame(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return w.checkDatabase(ctx) == nil
}
