package payout

import (
	"cmp"
	"context"
	"fmt"

	"github.com/millrace/millrace"
)

// reconcile is why no payment is given up, whatever became of its run. It settles those that
// the bank has made, and orders the others again. One that fails holds up no other.
// It does not look for payments that nobody ordered.
func (s *service) reconcile(ctx context.Context) error {
	orders, err := s.unconfirmed(ctx)
	if err != nil {
		return err
	}
	var failures int
	var first error
	for _, o := range orders {
		if err := s.reconcileOne(ctx, o); err != nil {
			failures, first = failures+1, cmp.Or(first, err)
		}
	}
	if first != nil {
		return fmt.Errorf("%d of %d unconfirmed payouts wait for the next tick: %w", failures, len(orders), first)
	}
	return nil
}

func (s *service) reconcileOne(ctx context.Context, o order) error {
	paid, found, err := s.bank.find(ctx, o)
	if err != nil {
		// The next tick asks again. A failed one would raise an alert that outlives the outage.
		s.log.WarnContext(ctx, "cannot ask the bank about a payout", "application", o.ApplicationID, "error", err)
		return ctx.Err()
	}
	if found {
		return s.settle(ctx, o, paid)
	}
	return s.client.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error { return s.enqueue(ctx, tx, o) })
}

func (s *service) unconfirmed(ctx context.Context) ([]order, error) {
	rows, err := s.client.DB().QueryContext(ctx,
		`SELECT application_id, amount FROM payouts WHERE bank_reference IS NULL AND amount IS NOT NULL AND documents_ready`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var orders []order
	for rows.Next() {
		var o order
		if err := rows.Scan(&o.ApplicationID, &o.Amount); err != nil {
			return nil, err
		}
		orders = append(orders, o)
	}
	return orders, rows.Err()
}
