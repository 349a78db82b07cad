package messaging

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"
)

// headersIn reads lines of name=value.
func headersIn(text string) map[string]string {
	headers := map[string]string{}
	for line := range strings.SplitSeq(text, "\n") {
		name, value, _ := strings.Cut(line, "=")
		headers[name] = value
	}
	return headers
}

func received(id, key string, headers map[string]string) *message.Message {
	msg := message.NewMessage(id, nil)
	maps.Copy(msg.Metadata, headers)
	msg.Metadata[metadataKey] = key
	return msg
}

func FuzzAnAcceptedEventArrivesAsItWasPublishedWhateverItsHeaders(f *testing.F) {
	f.Add("e-1", "loan-7", "Opened", "content-type=x/y\nnäme=\u2028<&>", int64(1))
	f.Add("e-1", "", "Opened", "ce_type=Forged\nce_id=x\nce_source=y\nce_millraceposition=9\ntype=a\nname=b", int64(0))
	f.Add("lending#e", "k", "T", "_watermill_message_uuid=other\ntraceparent=1\ntracestate=2", int64(1<<62))
	f.Add("e-1", "k", "T", "h=\xff", int64(1))
	f.Fuzz(func(t *testing.T, id, key, kind, headers string, position int64) {
		sent := Event{ID: id, Topic: "loans", Key: key, Type: kind, Headers: headersIn(headers)}
		if key != "" {
			sent.Position = position
		}
		delete(sent.Headers, metadataKey) // With no Kafka record here, it carries the key.
		if out, err := fromEvent(sent); id == "" || err != nil || out.check() != nil {
			return
		}
		want := sent
		want.Headers = maps.Clone(sent.Headers)
		for name := range strings.FieldsSeq(kafka.UUIDHeaderKey + " ce_specversion ce_id ce_type ce_source ce_time ce_millraceposition millrace_order traceparent tracestate") {
			delete(want.Headers, name)
		}

		stored, err := json.Marshal(sent.Headers)
		require.NoError(t, err)
		sent.Headers = nil
		require.NoError(t, json.Unmarshal(stored, &sent.Headers))
		got := DeliveredEvent("loans", DeliveryOf(received(id, key, WireHeaders(sent, "lending", time.Time{}))))
		if key == "" {
			delete(got.Headers, metadataKey)
		}
		require.Equal(t, want, got)
	})
}

func FuzzStrangersEventsShareAnIdentityOnlyIfSourceAndIDAreEqual(f *testing.F) {
	f.Add("a", "b#c", "a#b", "c", "ce_millraceposition=99999999999999999999")
	f.Add("a#", "b", "a%23", "b", "\xff=\x00")
	f.Add("a b", "1", "a b", "1", "")
	f.Fuzz(func(t *testing.T, source, id, otherSource, otherID, rest string) {
		if source == "" || id == "" {
			return
		}
		from := func(source, id string) *message.Message {
			headers := headersIn(rest)
			headers["ce_source"], headers["ce_id"] = source, id
			return received("", "", headers)
		}
		one, other := DeliveryOf(from(source, id)), DeliveryOf(from(otherSource, otherID))
		require.Equal(t, source == otherSource && id == otherID, one.ID == other.ID)
		require.Equal(t, id, DeliveredEvent("loans", one).ID)
	})
}
