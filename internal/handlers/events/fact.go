// Package events holds the contracts between the mortgage services, which share no data but
// these. Each service publishes to a topic of its own, keyed by application.
package events

import (
	"errors"
	"time"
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

// required takes the names of fields, and whether all of them are there.
func required(names string, present bool) error {
	if !present {
		return errors.New("it must have " + names)
	}
	return nil
}
