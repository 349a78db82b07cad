package millrace

import (
	"context"

	"github.com/millrace/millrace/internal/forwarder"
	clockstore "github.com/millrace/millrace/internal/store/clock"
)

// keepHorizons undoes what a fast database clock did to the work of this process. It leaves other
// work alone, because only a process that does the work has its settings.
func (c *Client) keepHorizons(ctx context.Context) {
	horizons := c.engine.Horizons()
	if c.cfg.Forwarder.Enabled && c.cfg.Forwarder.DebeziumSlot == "" {
		horizons = append(horizons, forwarder.Horizons(c.cfg.Forwarder)...)
	}
	if c.cfg.Inbox.RetryParked > 0 {
		horizons = append(horizons, clockstore.ParkedHorizon())
	}
	clockstore.KeepHorizons(ctx, c.store, horizons, c.telemetry)
}
