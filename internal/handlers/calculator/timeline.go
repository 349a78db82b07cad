package calculator

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
)

type status string

const (
	statusSubmitted status = "submitted"
	statusAssessed  status = "assessed"
)

// follow records another service's events. Appending is not idempotent by itself: it is the
// inbox that keeps a repeat off the timeline.
func follow[E events.Contract](next status) events.Handler {
	return events.On(func(ctx context.Context, tx *millrace.Tx, event E) error {
		return record(ctx, tx, event, next)
	})
}

// record appends event to its application's timeline. The update locks the application, so
// events from different topics take their steps in turn.
func record(ctx context.Context, tx *millrace.Tx, event events.Contract, next status) error {
	fact := event.About()
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	var step int
	err = tx.QueryRowContext(ctx,
		`UPDATE applications SET status = $1, steps = steps + 1 WHERE id = $2 RETURNING steps`,
		next, fact.ApplicationID).Scan(&step)
	if errors.Is(err, sql.ErrNoRows) {
		return millrace.Permanent(errors.New("the event's application is not in this database"))
	} else if err != nil {
		return fmt.Errorf("update the application: %w", err)
	}
	_, err = tx.ExecContext(ctx,
		`INSERT INTO timeline (application_id, step, type, at, data) VALUES ($1, $2, $3, $4, $5)`,
		fact.ApplicationID, step, event.Route().Type, fact.At.Format(time.RFC3339Nano), string(data))
	if err != nil {
		return fmt.Errorf("extend the timeline: %w", err)
	}
	return nil
}
