package runs

import (
	"fmt"
	"time"
)

// Deferral is the error of a run that asks to be tried again after Wait, at no cost in attempts.
type Deferral struct {
	Wait time.Duration
	Err  error // may be nil
}

func (d *Deferral) Error() string {
	if d.Err == nil {
		return fmt.Sprintf("retry after %s", d.Wait)
	}
	return fmt.Sprintf("retry after %s: %v", d.Wait, d.Err)
}

func (d *Deferral) Unwrap() error { return d.Err }
