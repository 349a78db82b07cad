// Package messaging holds the event, its wire format, and the publisher that writes it to the outbox.
package messaging

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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

var errNoType = errors.New("field Type is required")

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
func (out outgoing) check() error {
	return errors.Join(CheckTopic(out.topic), checkHeaders(out.Metadata),
		checkText("ID", out.UUID, maxIDBytes), checkText("Key", out.key, maxKeyBytes), checkText("Type", out.kind, maxTypeBytes))
}

// checkHeaders names several at once, since headers copied from a dead letter have several that are binary.
func checkHeaders(headers map[string]string) error {
	const mostNamed = 8
	var binary []string
	for name, value := range headers {
		if !isText(name) || !isText(value) {
			binary = append(binary, `Headers["`+telemetry.Printable(name, 60)+`"]`)
		}
	}
	if len(binary) == 0 {
		return nil
	}
	slices.Sort(binary)
	return fmt.Errorf("field %s must be UTF-8 with no NUL, because the outbox stores headers as JSON: "+
		"leave a binary header out, or encode it, for example as base64", strings.Join(binary[:min(len(binary), mostNamed)], ", "))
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
