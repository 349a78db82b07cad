package telemetry

import (
	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.44.0"
)

// longestAttribute holds any key or type of our own. Another producer's may be longer, and need not be text.
const longestAttribute = 1024

// EventAttributes describe an event to a span, by OpenTelemetry's conventions for messaging, Kafka and CloudEvents.
// Version 1.45 renames the key's attribute, so moving to it would break users' queries.
func EventAttributes(id, kind, key string) []attribute.KeyValue {
	attributes := []attribute.KeyValue{semconv.MessagingMessageID(id)}
	if kind != "" {
		attributes = append(attributes, semconv.CloudEventsEventType(Printable(kind, longestAttribute)))
	}
	if key != "" {
		attributes = append(attributes, semconv.MessagingKafkaMessageKey(Printable(key, longestAttribute)))
	}
	return attributes
}

// OperationAttributes describe a span that sends to a topic or processes its events. The operation is semconv's type of it.
func OperationAttributes(operation attribute.KeyValue, topic string) []attribute.KeyValue {
	return []attribute.KeyValue{operation, semconv.MessagingOperationName(operation.Value.AsString()), semconv.MessagingDestinationName(topic)}
}
