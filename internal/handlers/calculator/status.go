package calculator

import (
	"cmp"
	"slices"
)

type status string

const (
	statusSubmitted status = "submitted"
	statusAssessed  status = "assessed"
	statusApproved  status = "approved"
	statusRejected  status = "rejected"
	statusPaidOut   status = "paid_out"
)

// statusOf moves on only when all that led to a step has arrived, since topics overtake each
// other. So a status never goes back, and a final one comes with a complete timeline.
func statusOf(timeline []entry) status {
	has := map[string]bool{}
	for _, e := range timeline {
		has[e.Type] = true
	}
	identified := has["IdentityVerified"] || has["IdentityRejected"]
	switch {
	case !identified || !has["RiskAssessed"]:
		return statusSubmitted
	case has["ApplicationRejected"]:
		return statusRejected
	case !has["ApplicationApproved"]:
		return statusAssessed
	case has["AccountOpened"] && has["DocumentsReady"] && has["PayoutCompleted"]:
		return statusPaidOut
	default:
		return statusApproved
	}
}

// sortByCause puts each entry after those that led to it, which neither the order of arrival
// nor the clocks of several machines would.
func sortByCause(timeline []entry) {
	stage := map[string]int{"calculator": 0, "identity": 1, "risk": 1, "approval": 2, "account": 3, "documents": 3, "payout": 4}
	slices.SortStableFunc(timeline, func(a, b entry) int { return cmp.Compare(stage[a.Service], stage[b.Service]) })
}
