package payout

import (
	"context"
	"fmt"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/schema"
)

// enqueue adds nothing while a run is still trying to pay o.
func (s *service) enqueue(ctx context.Context, tx *millrace.Tx, o order) error {
	_, err := s.paying.Enqueue(ctx, tx, o, millrace.UniqueKey(o.ApplicationID))
	return err
}

// pay may run any number of times. The bank pays once for each key, and settle publishes once.
func (s *service) pay(ctx context.Context, o order) error {
	paid, err := s.bank.pay(ctx, o)
	if err != nil {
		return fmt.Errorf("order the payment: %w", err)
	}
	return s.settle(ctx, o, paid)
}

// settle records what the bank has confirmed.
func (s *service) settle(ctx context.Context, o order, paid payment) error {
	if paid.Amount.String() != o.Amount {
		return millrace.Permanent(fmt.Errorf("the bank has paid another amount than was ordered for %s", o.ApplicationID))
	}
	return s.client.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		first, err := schema.Changed(tx.ExecContext(ctx,
			`UPDATE payouts SET bank_reference = $1 WHERE application_id = $2 AND bank_reference IS NULL`,
			paid.Reference, o.ApplicationID))
		if err != nil || !first {
			return err
		}
		completed := events.PayoutCompleted{Fact: events.Now(o.ApplicationID), Amount: paid.Amount, BankReference: paid.Reference}
		if err := s.bus.Publish(ctx, completed); err != nil {
			return err
		}
		return millrace.Raise(tx, completed)
	})
}
