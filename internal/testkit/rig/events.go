package rig

import (
	"context"
	"strconv"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// Named returns events of one aggregate whose ids are their values.
func Named(key string, values ...string) (events []millrace.Event) {
	for _, value := range values {
		e := Event(key, value)
		e.ID = value
		events = append(events, e)
	}
	return events
}

const Loans = "loans"

func Event(key, value string) millrace.Event {
	return millrace.Event{Topic: Loans, Key: key, Type: "Changed", Payload: []byte(value)}
}

// Series returns events of one aggregate with the values "1" to n, and those values.
func Series(key string, n int) (events []millrace.Event, values []string) {
	for i := 1; i <= n; i++ {
		events, values = append(events, Event(key, strconv.Itoa(i))), append(values, strconv.Itoa(i))
	}
	return events, values
}

func (r *Rig) TryPublish(events ...millrace.Event) error {
	return r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, events...) })
}

func (r *Rig) Publish(events ...millrace.Event) {
	r.T.Helper()
	require.NoError(r.T, r.TryPublish(events...))
}

const PendingRows = "millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL"

// Drained waits for an empty outbox, and returns what Kafka then holds.
func (r *Rig) Drained() []kafkatest.Record {
	r.T.Helper()
	r.AwaitCount(0, PendingRows)
	return kafkatest.Records(r.T, r.Config.Kafka.Brokers, Loans)
}

func ValuesByKey(records []kafkatest.Record) map[string][]string {
	values := map[string][]string{}
	for _, record := range records {
		values[string(record.Key)] = append(values[string(record.Key)], string(record.Value))
	}
	return values
}
