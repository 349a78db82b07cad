package admin

import (
	"math"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// Content is an event's headers and payload. A tombstone has neither form of payload.
type Content struct {
	Headers       map[string]string `json:"headers"`
	Payload       *string           `json:"payload"`                  // if it is UTF-8
	PayloadBase64 []byte            `json:"payload_base64,omitempty"` // if it is not
}

func contentOf(stored store.Content) *Content {
	content := &Content{Headers: map[string]string{}}
	for name, value := range stored.Headers {
		content.Headers[asText(name)] = asText(value)
	}
	if !utf8.Valid(stored.Payload) {
		content.PayloadBase64 = stored.Payload
	} else if stored.Payload != nil {
		content.Payload = new(string(stored.Payload))
	}
	return content
}

// asText escapes a stranger's bytes if JSON would otherwise lose them.
func asText(value string) string {
	if utf8.ValidString(value) {
		return value
	}
	return telemetry.Printable(value, math.MaxInt)
}

// exactKey is for a key that cannot be passed back as text.
func exactKey(key string) []byte {
	if checkText(key) == nil {
		return nil
	}
	return []byte(key)
}
