package millrace

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/messaging"
)

// Record is where a delivered event came from.
type Record struct {
	// Partition is the partition of the topic that holds the record.
	Partition int32
	// Offset is the record's place in that partition.
	Offset int64
	// Time is the record's timestamp in UTC, or zero if it has none.
	Time time.Time
	// Source is the ce_source header, in which Millrace puts the name of the publishing service.
	Source string
}

// RecordOf returns the Kafka record of an event, given the context with which it was delivered. A
// parked event keeps its record. In middleware and under a router, pass msg.Context() and
// Event{ID: msg.UUID}.
//
// It reports false, with a zero Record, if e was not delivered with ctx. It also reports false if e
// did not come from Kafka, or was parked before migration 5; only Source is then set. Events that
// share an ID in one batch are told apart by their Headers maps, so do not replace those.
func RecordOf(ctx context.Context, e Event) (Record, bool) {
	record, found := messaging.RecordOf(ctx, messaging.Event(e))
	return Record(record), found
}
