package forwarder

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/ThreeDotsLabs/watermill/components/forwarder"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace/millrace/internal/telemetry"
)

func FuzzTheEnvelopeCarriesARunUnchanged(f *testing.F) {
	f.Add("loan-7", "e-1", []byte{0, 0xff}, int64(1))
	f.Add("\xff", `"}`+"\x00", []byte{}, int64(-1<<63))
	codec, err := newCodec()
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, key, text string, payload []byte, number int64) {
		sent := run{Key: key, Alone: true, Events: []runEvent{
			{ID: text, Type: text, Position: number, CreatedMicros: number, Headers: map[string]string{text: key}, Payload: payload},
			{Payload: nil},
			{Payload: []byte{}},
		}}
		codec.space = bytes.NewBufferString("an earlier message")
		encoded, err := codec.Marshal(sent)
		require.NoError(t, err)
		var got run
		require.NoError(t, codec.Unmarshal(encoded, &got))
		require.Equal(t, sent, got)
	})
}

// A message can outlive its send, as it does in a GoChannel, while the next envelope takes the space.
func TestAnOpenedEnvelopesPayloadOutlastsItsSpace(t *testing.T) {
	codec, err := newCodec()
	require.NoError(t, err)
	codec.space = new(bytes.Buffer)
	type envelope struct{ Payload []byte }
	encoded, err := codec.Marshal(envelope{[]byte("kept")})
	require.NoError(t, err)
	var opened envelope
	require.NoError(t, codec.Unmarshal(encoded, &opened))
	clear(encoded)
	require.Equal(t, "kept", string(opened.Payload))
}

// Watermill's forwarder logs the payload and the metadata of an envelope that it cannot open.
func TestNoPayloadReachesTheLogThroughWatermillsForwarder(t *testing.T) {
	var logged strings.Builder
	logs := telemetry.New("lending", slog.New(slog.NewTextHandler(&logged, nil)), noop.NewTracerProvider())
	pubSub := gochannel.NewGoChannel(gochannel.Config{BlockPublishUntilSubscriberAck: true}, nil)
	codec, err := newCodec()
	require.NoError(t, err)
	relay, err := forwarder.NewForwarder(pubSub, pubSub, logs.Watermill(),
		forwarder.Config{ForwarderTopic: outboxTopic, Marshaler: codec, AckWhenCannotUnwrap: true})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error)
	go func() { ended <- relay.Run(ctx) }()
	<-relay.Running()

	broken := message.NewMessage("1", []byte("secret"))
	broken.Metadata["header"] = "secret"
	require.NoError(t, pubSub.Publish(outboxTopic, broken))
	stop()
	require.NoError(t, <-ended)

	require.Contains(t, logged.String(), "Could not unwrap")
	require.NotContains(t, logged.String(), "secret")
	require.NotContains(t, logged.String(), "115 101 99", "nor as bytes")
}
