package millrace

import (
	"context"

	"github.com/millrace/millrace/internal/forwarder"
	clockstore "github.com/millrace/millrace/internal/store/clock"
)

// repairTimes undoes what a fast database clock did to the work of this process. It leaves other
// work alone, because only a process that does the work has its settings.
func (c *Client) repairTimes(ctx context.Context) {
	limits := c.engine.TimeLimits()
	if c.cfg.Forwarder.Enabled && c.cfg.Forwarder.DebeziumSlot == "" {
		limits = append(limits, forwarder.TimeLimits(c.cfg.Forwarder)...)
	}
	if c.cfg.Inbox.RetryParked > 0 {
		limits = append(limits, clockstore.ParkedTimeLimit())
	}
	clockstore.Repair(ctx, c.store, limits, c.telemetry)
}
