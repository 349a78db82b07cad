package config

import (
	"cmp"
	"fmt"
)

// Error is a fault in the settings, which only a person can mend. It holds no secret.
type Error struct {
	File string // or the variable at fault; empty for settings built in Go
	Line int    // zero if no one line is at fault
	Key  string // dotted, as in forwarder.backoff.min; may be empty
	Err  error
}

func (e *Error) Error() string {
	place := cmp.Or(e.File, "configuration")
	if e.Line > 0 {
		place += fmt.Sprintf(":%d", e.Line)
	}
	if e.Key != "" {
		place += ": " + e.Key
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }
