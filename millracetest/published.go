package millracetest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/millrace/millrace"
)

// Published returns the events of topic that have committed so far, in commit order. Those of
// one call of Publish are sorted by key.
func (s *Service) Published(topic string) (events []millrace.Event) {
	s.t.Helper()
	rows, err := s.DB().QueryContext(context.Background(), `SELECT id, aggregate_key, type, position, headers, payload, coalesce(length(payload) = 0, false)
		FROM millrace_outbox WHERE topic = $1 ORDER BY seq`, topic)
	must(s.t, err)
	defer rows.Close()
	for rows.Next() {
		var (
			e       = millrace.Event{Topic: topic}
			headers []byte
			empty   bool
		)
		must(s.t, rows.Scan(&e.ID, &e.Key, &e.Type, &e.Position, &headers, &e.Payload, &empty))
		must(s.t, json.Unmarshal(headers, &e.Headers))
		if empty {
			e.Payload = []byte{} // the driver scans it as a tombstone
		}
		events = append(events, e)
	}
	must(s.t, rows.Err())
	return events
}

// RequirePublished fails the test unless topic's events are these, in the order of
// [Service.Published]. It compares only the fields and headers that each wanted event sets, and
// payloads as JSON where both are.
func (s *Service) RequirePublished(topic string, want ...millrace.Event) {
	s.t.Helper()
	got := s.Published(topic)
	same := len(got) == len(want)
	for i := 0; same && i < len(want); i++ {
		same = matches(got[i], want[i])
	}
	if !same {
		s.t.Fatalf("millracetest: topic %q has\n%sbut the test wants\n%s", topic, describe(got), describe(want))
	}
}

func matches(got, want millrace.Event) bool {
	for name, value := range want.Headers {
		if have, ok := got.Headers[name]; !ok || have != value {
			return false
		}
	}
	return equalIfSet(got.ID, want.ID) && equalIfSet(got.Topic, want.Topic) && equalIfSet(got.Key, want.Key) &&
		equalIfSet(got.Type, want.Type) && equalIfSet(got.Position, want.Position) &&
		(want.Payload == nil || samePayload(got.Payload, want.Payload))
}

func equalIfSet[T comparable](got, want T) bool {
	var unset T
	return want == unset || got == want
}

func samePayload(got, want []byte) bool {
	if json.Valid(got) && json.Valid(want) {
		return reflect.DeepEqual(decode(got), decode(want))
	}
	return got != nil && bytes.Equal(got, want)
}

// decode keeps numbers as text, since float64 would take two large amounts for one.
func decode(valid []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(valid))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it is valid
	return value
}

func describe(events []millrace.Event) string {
	if len(events) == 0 {
		return "\tno events\n"
	}
	var text strings.Builder
	for _, e := range events {
		fmt.Fprintf(&text, "\ttype %q, key %q, payload %#q, headers %q, position %d, id %q\n", e.Type, e.Key, e.Payload, e.Headers, e.Position, e.ID)
	}
	return text.String()
}
