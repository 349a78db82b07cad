package saga

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracepgx"
)

// OrdersSchema is the order service's table. An order leaves the state pending once, for paid, failed or expired.
const OrdersSchema = `CREATE TABLE orders (id text PRIMARY KEY, cents bigint NOT NULL, state text NOT NULL, deadline_id text NOT NULL)`

const (
	timeToPay     = 15 * time.Minute
	deadlineTopic = "order-deadlines"
)

// Orders takes orders, and decides how each one ends.
type Orders struct{ client *millrace.Client }

// NewOrders registers the service's handlers on a client that was opened with millracepgx.WithPool.
func NewOrders(client *millrace.Client) (*Orders, error) {
	return &Orders{client: client}, errors.Join(
		client.Handle("orders", deadlineTopic, expire),
		client.Handle("orders", "payments", millrace.ByType(
			paymentTaken.Handler(closeAs("paid")),
			paymentFailed.Handler(closeAs("failed")),
		)))
}

// Place commits the order, its event and its deadline together.
func (o *Orders) Place(ctx context.Context, order Order) error {
	return o.client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		deadline, err := tx.PublishAt(ctx, time.Now().Add(timeToPay), millrace.Event{Topic: deadlineTopic, Key: order.ID, Type: "PaymentOverdue"})
		if err != nil {
			return err
		}
		_, err = millracepgx.Native(tx).Exec(ctx, "INSERT INTO orders VALUES ($1, $2, 'pending', $3)", order.ID, order.Cents, deadline)
		if err != nil {
			return err
		}
		return orderPlaced.Publish(ctx, tx, order.ID, order)
	})
}

// closeAs handles the payment service's answer.
func closeAs(state string) func(context.Context, *millrace.Tx, millrace.Event, Order) error {
	return func(ctx context.Context, tx *millrace.Tx, _ millrace.Event, order Order) error {
		var deadline string
		err := millracepgx.Native(tx).QueryRow(ctx,
			"UPDATE orders SET state = $2 WHERE id = $1 AND state = 'pending' RETURNING deadline_id", order.ID, state).Scan(&deadline)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil // the deadline came first, and its OrderExpired has any payment refunded
		} else if err != nil {
			return err
		}
		// If the deadline is already on its way, expire will find that the order is no longer pending.
		_, err = tx.CancelPublish(ctx, deadlineTopic, deadline)
		return err
	}
}

// expire handles the deadline.
func expire(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	order := Order{ID: e.Key}
	err := millracepgx.Native(tx).QueryRow(ctx,
		"UPDATE orders SET state = 'expired' WHERE id = $1 AND state = 'pending' RETURNING cents", order.ID).Scan(&order.Cents)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil // the answer came first
	} else if err != nil {
		return err
	}
	return orderExpired.Publish(ctx, tx, order.ID, order)
}
