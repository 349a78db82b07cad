package approval

import (
	"slices"

	"github.com/millrace/millrace/internal/handlers/events"
)

// identity is what a case keeps of either identity event.
type identity struct {
	Verified  bool     `json:"verified"`
	Applicant string   `json:"applicant,omitempty"`
	Reasons   []string `json:"reasons,omitempty"`
}

func decide(fact events.Fact, who identity, risk events.RiskAssessed) events.Contract {
	if who.Verified && risk.Acceptable {
		return events.ApplicationApproved{Fact: fact, Terms: risk.Terms, Applicant: who.Applicant}
	}
	return events.ApplicationRejected{Fact: fact, Reasons: slices.Concat(who.Reasons, risk.Reasons)}
}
