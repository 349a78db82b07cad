package forwarder

import (
	"context"
	"testing"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/components/forwarder"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/messaging"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// relayEnds are both ends of Watermill's forwarder.
type relayEnds struct {
	wrapped chan *message.Message
	topic   string
	outcome *outcome
}

func (e *relayEnds) Subscribe(context.Context, string) (<-chan *message.Message, error) {
	return e.wrapped, nil
}

func (e *relayEnds) Publish(topic string, messages ...*message.Message) error {
	e.topic, e.outcome = topic, outcomeOf(messages[0])
	return nil
}

func (*relayEnds) Close() error { return nil }

func FuzzTheEnvelopeCarriesAChainToAnyLegalTopic(f *testing.F) {
	for _, topic := range []string{"loans", "A.b_c-9", "...", `a"`, `a\u0062`, "a\n", "é", ""} {
		f.Add(topic, `"}`+"\xff")
	}
	ends := &relayEnds{wrapped: make(chan *message.Message)}
	relay, err := forwarder.NewForwarder(ends, ends, watermill.NopLogger{}, forwarder.Config{})
	require.NoError(f, err)
	ended := make(chan error)
	go func() { ended <- relay.Run(context.Background()) }()
	f.Cleanup(func() {
		close(ends.wrapped)
		require.NoError(f, <-ended)
	})
	f.Fuzz(func(t *testing.T, topic, id string) {
		if messaging.CheckTopic(topic) != nil {
			return
		}
		o := &outcome{chain: outboxstore.Chain{Rows: make([]outboxstore.Row, 1)}}
		o.chain.Rows[0].ID, o.chain.Rows[0].Topic = id, topic
		msg := wrap(t.Context(), o)
		ends.wrapped <- msg
		select {
		case <-msg.Acked():
		case <-msg.Nacked():
			t.Fatalf("Watermill cannot read %s", msg.Payload)
		}
		require.Equal(t, topic, ends.topic)
		require.Same(t, o, ends.outcome)
	})
}
