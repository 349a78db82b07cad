package saga

import (
	"context"
	"time"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracepgx"
)

// PaymentsSchema is the payment service's table. A payment is charging, charged, cancelled or undone.
const PaymentsSchema = `CREATE TABLE payments (order_id text PRIMARY KEY, state text NOT NULL, charge_id text NOT NULL)`

const chargeAttempts = 3

type payments struct {
	client  *millrace.Client
	gateway Gateway
	charges *millrace.Job[Order]
	refunds *millrace.Job[string]
}

// RegisterPayments registers the payment service on a client that was opened with millracepgx.WithPool.
// The options are for the job that charges.
func RegisterPayments(client *millrace.Client, gateway Gateway, opts ...millrace.JobOption) error {
	p := &payments{client: client, gateway: gateway}
	opts = append([]millrace.JobOption{millrace.JobAttempts(chargeAttempts), millrace.JobTimeout(30 * time.Second)}, opts...)
	p.charges = millrace.FireAndForget(client, "charge", p.charge, opts...)
	p.charges.OnFailure(p.compensate)
	p.refunds = millrace.FireAndForget(client, "refund", gateway.Refund)
	return client.Handle("payments", "orders", millrace.ByType(
		orderPlaced.Handler(p.begin),
		orderExpired.Handler(p.callOff),
	))
}

// begin leaves the call to a run, since a handler's transaction must not wait for the network.
func (p *payments) begin(ctx context.Context, tx *millrace.Tx, _ millrace.Event, order Order) error {
	chargeID, err := p.charges.Enqueue(ctx, tx, order)
	if err != nil {
		return err
	}
	_, err = millracepgx.Native(tx).Exec(ctx, "INSERT INTO payments VALUES ($1, 'charging', $2)", order.ID, chargeID)
	return err
}

// charge may be called again after it has succeeded. The run's id keeps the gateway from charging
// twice, and the payment's state keeps the event from being published twice.
func (p *payments) charge(ctx context.Context, order Order) error {
	run, _ := millrace.RunFrom(ctx)
	if err := p.gateway.Charge(ctx, run.ID, order.Cents); err != nil {
		return err
	}
	return p.client.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		changed, err := millracepgx.Native(tx).Exec(ctx, "UPDATE payments SET state = 'charged' WHERE order_id = $1 AND state = 'charging'", order.ID)
		if err != nil || changed.RowsAffected() == 0 {
			return err
		}
		return paymentTaken.Publish(ctx, tx, order.ID, order)
	})
}

// compensate refunds whatever the cause: an attempt that got no answer may have taken the money.
func (p *payments) compensate(ctx context.Context, tx *millrace.Tx, order Order, _ error) error {
	state, chargeID, err := findPayment(ctx, tx, order)
	if err != nil || state != "charging" {
		return err // the payment was announced before a repeat of its run failed, or is already undone
	}
	if err := p.undo(ctx, tx, order, chargeID); err != nil {
		return err
	}
	return paymentFailed.Publish(ctx, tx, order.ID, order)
}

// callOff ends the payment of an order that has expired.
func (p *payments) callOff(ctx context.Context, tx *millrace.Tx, _ millrace.Event, order Order) error {
	_, chargeID, err := findPayment(ctx, tx, order)
	if err != nil {
		return err
	}
	neverStarted, err := p.charges.Cancel(ctx, tx, chargeID)
	if err != nil {
		return err
	}
	if !neverStarted {
		return p.undo(ctx, tx, order, chargeID)
	}
	_, err = millracepgx.Native(tx).Exec(ctx, "UPDATE payments SET state = 'cancelled' WHERE order_id = $1", order.ID)
	return err
}

// undo enqueues a payment's one refund.
func (p *payments) undo(ctx context.Context, tx *millrace.Tx, order Order, chargeID string) error {
	changed, err := millracepgx.Native(tx).Exec(ctx, "UPDATE payments SET state = 'undone' WHERE order_id = $1 AND state <> 'undone'", order.ID)
	if err != nil || changed.RowsAffected() == 0 {
		return err
	}
	_, err = p.refunds.Enqueue(ctx, tx, chargeID)
	return err
}

func findPayment(ctx context.Context, tx *millrace.Tx, order Order) (state, chargeID string, err error) {
	err = millracepgx.Native(tx).QueryRow(ctx, "SELECT state, charge_id FROM payments WHERE order_id = $1", order.ID).Scan(&state, &chargeID)
	return state, chargeID, err
}
