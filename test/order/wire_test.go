package order_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/ThreeDotsLabs/watermill/message"
)

// wire takes what a forwarder sends, in place of a broker.
type wire struct {
	mu   sync.Mutex
	sent []*message.Message
}

func (w *wire) Publish(_ string, messages ...*message.Message) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, msg := range messages {
		w.sent = append(w.sent, msg.Copy())
	}
	return nil
}

func (*wire) Close() error { return nil }

// take returns what was sent, in an order that depends on no timing.
func (w *wire) take() (sent []*message.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	sent, w.sent = w.sent, nil
	slices.SortStableFunc(sent, func(a, b *message.Message) int {
		return cmp.Compare(a.Metadata["partitionkey"], b.Metadata["partitionkey"])
	})
	return sent
}

// mangle loses, repeats and swaps messages.
func mangle(random *rand.Rand, sent []*message.Message) (arriving []*message.Message) {
	for _, msg := range sent {
		switch anywhere := random.IntN(len(arriving) + 1); random.IntN(8) {
		case 0, 1:
		case 2:
			arriving = append(slices.Insert(arriving, anywhere, msg), msg)
		case 3:
			arriving = slices.Insert(arriving, anywhere, msg)
		default:
			arriving = append(arriving, msg)
		}
	}
	return arriving
}
