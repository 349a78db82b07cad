// Package events holds the contracts between the mortgage services, which share no data but
// these. Each service publishes to a topic of its own, keyed by application.
package events

import (
	"errors"
	"time"

	"github.com/millrace/millrace/internal/handlers/money"
)

const (
	applicationsTopic = "mortgage.applications"
	riskTopic         = "mortgage.risk"
)

// Fact is what every event says: to which application it happened, and when.
type Fact struct {
	ApplicationID string    `json:"application_id"`
	At            time.Time `json:"at"`
}

// Now returns a fact about an application at the present time.
func Now(applicationID string) Fact {
	return Fact{ApplicationID: applicationID, At: time.Now().UTC().Truncate(time.Millisecond)}
}

// About returns f, for code that takes any Contract.
func (f Fact) About() Fact { return f }

// ApplicationSubmitted says that the calculator has stored a new application.
type ApplicationSubmitted struct {
	Fact
	money.Loan
	Applicant     string       `json:"applicant"`
	PropertyValue money.Amount `json:"property_value"`
	MonthlyIncome money.Amount `json:"monthly_income"`
}

// Route implements Contract.
func (ApplicationSubmitted) Route() Route {
	return Route{Topic: applicationsTopic, Type: "ApplicationSubmitted"}
}

func (e ApplicationSubmitted) validate() error {
	if e.Applicant == "" || e.PropertyValue.IsZero() || e.MonthlyIncome.IsZero() {
		return errors.New("applicant, property_value and monthly_income are required")
	}
	return e.Validate()
}

// RiskAssessed says whether a loan keeps within the lending limits.
type RiskAssessed struct {
	Fact
	Acceptable     bool          `json:"acceptable"`
	Reasons        []string      `json:"reasons,omitempty"` // one for each limit that is exceeded
	Rate           money.Percent `json:"rate"`
	MonthlyPayment money.Amount  `json:"monthly_payment"`
}

// Route implements Contract.
func (RiskAssessed) Route() Route { return Route{Topic: riskTopic, Type: "RiskAssessed"} }

func (e RiskAssessed) validate() error {
	if e.MonthlyPayment.IsZero() {
		return errors.New("monthly_payment is required")
	}
	return nil
}
