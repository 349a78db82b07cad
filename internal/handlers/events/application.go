package events

import (
	"errors"

	"github.com/millrace/millrace/internal/handlers/money"
)

// ApplicationSubmitted says that the calculator has stored a new application.
type ApplicationSubmitted struct {
	Fact
	money.Loan
	Applicant     string       `json:"applicant"`
	PropertyValue money.Amount `json:"property_value"`
	MonthlyIncome money.Amount `json:"monthly_income"`
	// Rate is the one that the applicant agreed to. Without it, risk uses its own.
	Rate *money.Percent `json:"rate,omitempty"`
}

// Route implements Contract.
func (ApplicationSubmitted) Route() Route {
	return Route{Service: "calculator", Topic: "mortgage.applications", Type: "ApplicationSubmitted"}
}

func (e ApplicationSubmitted) validate() error {
	return errors.Join(e.Validate(), required("applicant, property_value and monthly_income",
		e.Applicant != "" && !e.PropertyValue.IsZero() && !e.MonthlyIncome.IsZero()))
}

// IdentityVerified says that the registry knows the applicant.
type IdentityVerified struct {
	Fact
	Applicant string `json:"applicant"`
}

// Route implements Contract.
func (IdentityVerified) Route() Route {
	return Route{Service: "identity", Topic: "mortgage.identity", Type: "IdentityVerified"}
}

func (e IdentityVerified) validate() error { return required("applicant", e.Applicant != "") }

// IdentityRejected says that the applicant could not be verified.
type IdentityRejected struct {
	Fact
	Reason string `json:"reason"`
}

// Route implements Contract.
func (IdentityRejected) Route() Route {
	return Route{Service: "identity", Topic: "mortgage.identity", Type: "IdentityRejected"}
}

func (e IdentityRejected) validate() error { return required("reason", e.Reason != "") }

// Terms are a loan and its price.
type Terms struct {
	money.Loan
	Rate           money.Percent `json:"rate"`
	MonthlyPayment money.Amount  `json:"monthly_payment"`
}

func (t Terms) validate() error {
	return errors.Join(t.Validate(), required("monthly_payment", !t.MonthlyPayment.IsZero()))
}

// RiskAssessed says whether a loan keeps within the lending limits.
type RiskAssessed struct {
	Fact
	Terms
	Acceptable bool     `json:"acceptable"`
	Reasons    []string `json:"reasons,omitempty"` // one for each limit that is exceeded
}

// Route implements Contract.
func (RiskAssessed) Route() Route {
	return Route{Service: "risk", Topic: "mortgage.risk", Type: "RiskAssessed"}
}

func (e RiskAssessed) validate() error {
	return errors.Join(e.Terms.validate(), required("reasons, unless it is acceptable", e.Acceptable || len(e.Reasons) > 0))
}

// ApplicationRejected ends an application.
type ApplicationRejected struct {
	Fact
	Reasons []string `json:"reasons"`
}

// Route implements Contract.
func (ApplicationRejected) Route() Route {
	return Route{Service: "approval", Topic: "mortgage.decisions", Type: "ApplicationRejected"}
}

func (e ApplicationRejected) validate() error { return required("reasons", len(e.Reasons) > 0) }
