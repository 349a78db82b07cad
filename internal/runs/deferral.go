package runs

import (
	"fmt"
	"time"
)

// DeferralError is the error of a run that asks to be tried again after Wait, at no cost in attempts.
type DeferralError struct {
	Wait time.Duration
	Err  error // may be nil
}

func (d *DeferralError) Error() string {
	if d.Err == nil {
		return fmt.Sprintf("retry after %s", d.Wait)
	}
	return fmt.Sprintf("retry after %s: %v", d.Wait, d.Err)
}

func (d *DeferralError) Unwrap() error { return d.Err }
