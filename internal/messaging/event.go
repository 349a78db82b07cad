// Package messaging takes events into the outbox, out to Kafka, and in through the inbox.
package messaging

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/telemetry"
)

// The outbox's triggers hold the same limits.
const (
	maxIDBytes    = 255
	maxTypeBytes  = 255
	maxKeyBytes   = 1024
	maxTopicBytes = 249
)

var topicPattern = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// Event mirrors millrace.Event.
type Event struct {
	ID, Topic, Key, Type string
	Payload              []byte
	Headers              map[string]string
	Position             int64
}

// CheckTopic fails unless Kafka allows the name.
func CheckTopic(topic string) error {
	if topic == "" {
		return errors.New("field Topic is required")
	}
	if len(topic) > maxTopicBytes || topic == "." || topic == ".." || !topicPattern.MatchString(topic) {
		return fmt.Errorf(`field Topic "%s" is illegal: a topic is 1 to %d letters, digits, dots, underscores or hyphens`,
			telemetry.Printable(topic, 60), maxTopicBytes)
	}
	return nil
}

// check refuses what a database or Kafka would refuse later, or change.
func (e Event) check() error {
	if e.Type == "" {
		return errors.Join(CheckTopic(e.Topic), errors.New("field Type is required"))
	}
	for name, value := range e.Headers {
		if !isText(name) || !isText(value) {
			return fmt.Errorf(`field Headers["%s"] must be UTF-8 with no NUL`, telemetry.Printable(name, 60))
		}
	}
	return errors.Join(CheckTopic(e.Topic),
		checkText("ID", e.ID, maxIDBytes), checkText("Key", e.Key, maxKeyBytes), checkText("Type", e.Type, maxTypeBytes))
}

func checkText(field, value string, limit int) error {
	switch {
	case len(value) > limit:
		return fmt.Errorf("field %s has %d bytes, over the limit of %d", field, len(value), limit)
	case !isText(value):
		return fmt.Errorf("field %s must be UTF-8 with no NUL", field)
	}
	return nil
}

func isText(value string) bool { return utf8.ValidString(value) && !strings.ContainsRune(value, 0) }
