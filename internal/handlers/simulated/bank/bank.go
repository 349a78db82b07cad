// Package bank simulates a bank, which pays once for each idempotency key and keeps a ledger.
package bank

import (
	"context"
	"database/sql"
	"embed"
	"log/slog"
	"net/http"

	"github.com/google/uuid"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/money"
	"github.com/millrace/millrace/internal/handlers/schema"
	"github.com/millrace/millrace/internal/handlers/simulated"
	"github.com/millrace/millrace/internal/handlers/web"
)

// Name names the bank's database and settings.
const Name = "bank"

//go:embed migrations/*.sql
var migrations embed.FS

const selectPayments = `SELECT reference, application_id, amount, coalesce(idempotency_key, '') FROM payments`

type bank struct{ db *sql.DB }

type payment struct {
	Reference      string `json:"reference"`
	ApplicationID  string `json:"application_id"`
	Amount         string `json:"amount"`
	IdempotencyKey string `json:"idempotency_key"`
}

type statement struct {
	Payments []payment `json:"payments"`
}

// Register creates the bank's tables, and adds its API to api and a view of its ledger to public.
func Register(ctx context.Context, client *millrace.Client, api, public *http.ServeMux, log *slog.Logger) error {
	b, faults := bank{client.DB()}, simulated.Faults{DB: client.DB()}
	api.Handle("POST /payments", faults.Disturb(web.Handler(log, b.postPayment)))
	api.Handle("GET /payments/{key}", faults.Disturb(web.Handler(log, b.getByKey)))
	public.Handle("GET /api/bank/payments", web.Handler(log, b.getLedger))
	return schema.Migrate(ctx, client, Name, migrations)
}

func (b bank) postPayment(w http.ResponseWriter, r *http.Request) error {
	in, err := web.Body(w, r)
	if err != nil {
		return err
	}
	applicationID, amount := simulated.Text(in, "application_id"), web.Number(in, "amount", money.ParseAmount)
	if err := in.Err(); err != nil {
		return err
	}
	key := simulated.Key(r)
	paid := payment{IdempotencyKey: key.String}
	// The update changes nothing: it makes a repeat return the first row.
	err = b.db.QueryRowContext(r.Context(), `
		INSERT INTO payments (reference, idempotency_key, application_id, amount) VALUES ($1, $2, $3, $4)
		ON CONFLICT (idempotency_key) DO UPDATE SET amount = payments.amount
		RETURNING reference, application_id, amount`,
		uuid.NewString(), key, applicationID, amount.String()).Scan(&paid.Reference, &paid.ApplicationID, &paid.Amount)
	if err != nil {
		return err
	}
	return web.Answer(w, http.StatusOK, paid)
}

func (b bank) getByKey(w http.ResponseWriter, r *http.Request) error {
	rows, err := b.db.QueryContext(r.Context(), selectPayments+` WHERE idempotency_key = $1`, r.PathValue("key"))
	if err != nil {
		return err
	}
	return answerStatement(w, rows)
}

func (b bank) getLedger(w http.ResponseWriter, r *http.Request) error {
	rows, err := b.db.QueryContext(r.Context(), selectPayments+` ORDER BY application_id`)
	if err != nil {
		return err
	}
	return answerStatement(w, rows)
}

func answerStatement(w http.ResponseWriter, rows *sql.Rows) error {
	defer rows.Close()
	s := statement{Payments: []payment{}}
	for rows.Next() {
		var p payment
		if err := rows.Scan(&p.Reference, &p.ApplicationID, &p.Amount, &p.IdempotencyKey); err != nil {
			return err
		}
		s.Payments = append(s.Payments, p)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return web.Answer(w, http.StatusOK, s)
}
