// Package sqlc is a service on native pgx, whose queries sqlc has generated into the package db.
package sqlc

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/examples/sqlc/db"
	"github.com/millrace/millrace/millracepgx"
)

// Loan is the payload of LoanOpened.
type Loan struct {
	ID          string  `json:"id"`
	Cents       int64   `json:"cents"`
	Instalments []int64 `json:"instalments"` // in cents, month by month
}

var loanOpened = millrace.JSON[Loan]{Topic: "loans", Type: "LoanOpened"}

// Lending opens and closes loans.
type Lending struct {
	pool   *pgxpool.Pool
	client *millrace.Client
	windUp *millrace.Job[string]
}

// New registers the service's handler and job on a client that was opened with millracepgx.WithPool(pool).
func New(pool *pgxpool.Pool, client *millrace.Client) (*Lending, error) {
	l := &Lending{pool: pool, client: client}
	l.windUp = millrace.FireAndForget(client, "wind-up", l.cancelInstalments)
	return l, client.Handle("ledger", "loans", loanOpened.Handler(book))
}

// Open is a command: the loan, its instalments and its event commit together.
func (l *Lending) Open(ctx context.Context, loan Loan) error {
	instalments := make([]db.CreateInstalmentsParams, len(loan.Instalments))
	for i, cents := range loan.Instalments {
		instalments[i] = db.CreateInstalmentsParams{LoanID: loan.ID, Month: int32(i + 1), Cents: cents}
	}
	return l.client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		queries := db.New(millracepgx.Native(tx))
		if err := queries.CreateLoan(ctx, db.CreateLoanParams{ID: loan.ID, Cents: loan.Cents}); err != nil {
			return err
		}
		if _, err := queries.CreateInstalments(ctx, instalments); err != nil {
			return err
		}
		return loanOpened.Publish(ctx, tx, loan.ID, loan)
	})
}

// book is a handler: its batch commits once for each event.
func book(ctx context.Context, tx *millrace.Tx, _ millrace.Event, loan Loan) (err error) {
	db.New(millracepgx.Native(tx)).Book(ctx, []db.BookParams{
		{LoanID: loan.ID, Account: "receivable", Cents: loan.Cents},
		{LoanID: loan.ID, Account: "cash", Cents: -loan.Cents},
	}).Exec(func(_ int, failed error) { err = errors.Join(err, failed) })
	return err
}

// Close enqueues a run in a pgx transaction of its own. It fails with pgx.ErrNoRows unless the loan is open.
func (l *Lending) Close(ctx context.Context, id string) error {
	err := pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if _, err := l.windUp.Enqueue(ctx, millracepgx.Bind(l.client, tx), id); err != nil {
			return err
		}
		_, err := db.New(tx).CloseLoan(ctx, id)
		return err
	})
	if err == nil {
		l.client.Wake() // Millrace cannot see this commit, and would find the run only at its next poll
	}
	return err
}

// cancelInstalments is a run. It writes through WithTx, which commits only while this worker holds the run.
func (l *Lending) cancelInstalments(ctx context.Context, id string) error {
	return l.client.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		return db.New(millracepgx.Native(tx)).CancelInstalments(ctx, id)
	})
}
