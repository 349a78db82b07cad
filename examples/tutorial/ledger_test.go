package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracetest"
)

func TestALoanIsBookedAndPaidOnce(t *testing.T) {
	service := millracetest.New(t, millracetest.Twice())
	_, err := service.DB().Exec(schema)
	require.NoError(t, err)
	payments := map[string]loan{}
	require.NoError(t, addLedger(service.Client, func(key string, l loan) error {
		payments[key] = l
		return nil
	}))

	require.NoError(t, openLoan(t.Context(), service.Client, loan{ID: "loan-1", Cents: 500}))
	require.Error(t, openLoan(t.Context(), service.Client, loan{ID: "loan-1", Cents: 900}))
	service.Settle()

	service.RequirePublished("loans", millrace.Event{Key: "loan-1", Type: "LoanOpened"})
	var booked int64
	require.NoError(t, service.DB().QueryRow("SELECT sum(cents) FROM ledger").Scan(&booked))
	require.EqualValues(t, 500, booked)
	require.Len(t, payments, 1)
}
