package events

import (
	"errors"

	"github.com/millrace/millrace/internal/handlers/money"
)

// ApplicationApproved grants a loan. It carries all that later services need, so none asks back.
type ApplicationApproved struct {
	Fact
	Terms
	Applicant string `json:"applicant"`
}

// Route implements Contract.
func (ApplicationApproved) Route() Route {
	return Route{Service: "approval", Topic: "mortgage.decisions", Type: "ApplicationApproved"}
}

func (e ApplicationApproved) validate() error {
	return errors.Join(e.Terms.validate(), required("applicant", e.Applicant != ""))
}

// AccountOpened says that the loan has an account, which owes Amount.
type AccountOpened struct {
	Fact
	AccountID string       `json:"account_id"`
	Amount    money.Amount `json:"amount"`
}

// Route implements Contract.
func (AccountOpened) Route() Route {
	return Route{Service: "account", Topic: "mortgage.accounts", Type: "AccountOpened"}
}

func (e AccountOpened) validate() error {
	return required("account_id and amount", e.AccountID != "" && !e.Amount.IsZero())
}

// DocumentsReady says that the contract and the repayment schedule can be downloaded.
type DocumentsReady struct{ Fact }

// Route implements Contract.
func (DocumentsReady) Route() Route {
	return Route{Service: "documents", Topic: "mortgage.documents", Type: "DocumentsReady"}
}

func (DocumentsReady) validate() error { return nil }

// PayoutCompleted says that the bank has paid the loan out.
type PayoutCompleted struct {
	Fact
	Amount        money.Amount `json:"amount"`
	BankReference string       `json:"bank_reference"`
}

// Route implements Contract.
func (PayoutCompleted) Route() Route {
	return Route{Service: "payout", Topic: "mortgage.payouts", Type: "PayoutCompleted"}
}

func (e PayoutCompleted) validate() error {
	return required("amount and bank_reference", !e.Amount.IsZero() && e.BankReference != "")
}
