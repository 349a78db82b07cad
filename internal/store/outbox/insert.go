package outboxstore

import (
	"context"
	"database/sql"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/store"
)

// preparedBatch bounds how many texts of the insert a connection keeps prepared.
const preparedBatch = 8

// NewEvent is the columns that a producer sets.
type NewEvent struct {
	ID, Topic, Key, Type string
	Headers              string // a JSON object
	Payload              []byte
}

// Insert runs what InsertQuery returned for that many events.
func Insert(ctx context.Context, tx *store.Tx, events int, query string, args []any) (sql.Result, error) {
	return tx.ChangeWithResult(ctx, int64(events), store.Built("insert_outbox", query), args...)
}

// InsertQuery returns the statement that adds events to the outbox, in order.
func InsertQuery(s *store.Store, events []NewEvent) (query string, args []any) {
	const columns = 6
	var text strings.Builder
	text.WriteString("INSERT INTO " + s.Qualify("millrace_outbox") + " (id, topic, aggregate_key, type, headers, payload) VALUES ")
	args = make([]any, 0, columns*len(events))
	for row, e := range events {
		separator := ",($"
		if row == 0 {
			separator = "($"
		}
		for column := 1; column <= columns; column++ {
			text.WriteString(separator)
			text.WriteString(strconv.Itoa(len(args) + column))
			separator = ",$"
		}
		text.WriteByte(')')
		args = append(args, e.ID, e.Topic, e.Key, e.Type, e.Headers, store.Blob(e.Payload))
	}
	if len(events) > preparedBatch {
		return text.String(), args
	}
	return s.KeepPrepared(text.String()), args
}
