package payout

import (
	"context"
	"net/url"

	"github.com/millrace/millrace/internal/handlers/money"
	"github.com/millrace/millrace/internal/handlers/web"
)

// bank is the client of the bank's HTTP API.
type bank struct{ url string }

type order struct {
	ApplicationID string `json:"application_id"`
	Amount        string `json:"amount"`
}

// key comes from the loan and not from the run's ID, because one loan can take several runs.
func (o order) key() string { return "payout-" + o.ApplicationID }

type payment struct {
	Reference string       `json:"reference"`
	Amount    money.Amount `json:"amount"`
}

type statement struct {
	Payments []payment `json:"payments"`
}

func (b bank) pay(ctx context.Context, o order) (payment, error) {
	return web.Post[payment](ctx, b.url+"/payments", o.key(), o)
}

func (b bank) find(ctx context.Context, o order) (paid payment, found bool, err error) {
	s, err := web.Get[statement](ctx, b.url+"/payments/"+url.PathEscape(o.key()))
	if err != nil || len(s.Payments) == 0 {
		return payment{}, false, err
	}
	return s.Payments[0], true, nil
}
