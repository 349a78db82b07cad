package calculator

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
)

// follow records another service's events. Appending is not idempotent by itself: it is the
// inbox that keeps a repeat off the timeline.
func follow[E events.Contract]() cqrs.GroupEventHandler {
	return cqrs.NewGroupEventHandler(func(ctx context.Context, event *E) error {
		tx, _ := millrace.TxFrom(ctx)
		return record(ctx, tx, *event)
	})
}

// record appends event to its application's timeline. The update locks the application, so
// events from different topics take their steps in turn.
func record(ctx context.Context, tx *millrace.Tx, event events.Contract) error {
	fact, route := event.About(), event.Route()
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	var step int
	err = tx.QueryRowContext(ctx,
		`UPDATE applications SET steps = steps + 1 WHERE id = $1 RETURNING steps`,
		fact.ApplicationID).Scan(&step)
	if errors.Is(err, sql.ErrNoRows) {
		return millrace.Permanent(errors.New("the event's application is not in this database"))
	} else if err != nil {
		return fmt.Errorf("update the application: %w", err)
	}
	_, err = tx.ExecContext(ctx,
		`INSERT INTO timeline (application_id, step, type, service, at, data) VALUES ($1, $2, $3, $4, $5, $6)`,
		fact.ApplicationID, step, route.Type, route.Service, fact.At.Format(time.RFC3339Nano), string(data))
	if err != nil {
		return fmt.Errorf("extend the timeline: %w", err)
	}
	return nil
}
