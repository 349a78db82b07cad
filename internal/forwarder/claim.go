package forwarder

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// A lap of all aggregates finds everything, and normally follows each wake-up. Many blocked
// heads, or the dead rows that an old snapshot keeps, make laps slow. They then rest, and the
// shortcut serves meanwhile.
const (
	// A claim may take this long, and this much more a row, before the rest counts as waste.
	claimAllowance = 5 * time.Millisecond
	rowAllowance   = 200 * time.Microsecond
	// restPerWaste holds wasted time to a tenth of one connection.
	restPerWaste = 9
	maxLapRest   = 3 * time.Second
)

// claimer leases chains for as long as the broker is up and there is room for them.
type claimer struct {
	*subscriber
	start func(store.Chain)

	lapDue   wait.Signal
	slowLaps atomic.Bool
	shortcut *shortcut
}

// run claims until ctx ends.
func (c *claimer) run(ctx context.Context) {
	// A claim that shutdown cut in half would leave leases that nobody frees.
	finishing, cancel := wait.Outlive(ctx, SendTimeout(c.Config.Lease))
	defer cancel()
	var laps sync.WaitGroup
	defer laps.Wait()
	laps.Go(func() { c.runLaps(ctx, finishing) })
	for last := time.Now(); c.Wake.Wait(ctx, c.Config.Poll) && wait.Sleep(ctx, c.pace.restAfter(last)); {
		last = time.Now()
		c.lapDue.Raise()
		if bytes := c.load.room(); bytes > 0 && c.slowLaps.Load() && c.link.up.Load() {
			if _, err := c.claim(finishing, bytes, c.shortcut.claim); err != nil {
				c.warn(err)
			}
		}
	}
}

func (c *claimer) runLaps(ctx, finishing context.Context) {
	for lastWaste := time.Duration(0); ; {
		waste := c.lap(ctx, finishing)
		// One slow lap may be a busy machine's. Two in a row are the table's.
		steady := max(0, min(waste, lastWaste))
		lastWaste = waste
		if c.slowLaps.Store(steady > 0); steady > 0 {
			wait.Sleep(ctx, min(steady*restPerWaste, maxLapRest))
		}
		select {
		case <-c.lapDue:
		case <-ctx.Done():
			return
		}
	}
}

// lap goes round all aggregates once, and returns the time that it spent on finding nothing.
func (c *claimer) lap(ctx, finishing context.Context) (waste time.Duration) {
	var cursor int64
	for failures := 0; c.link.awaitUp(ctx); {
		bytes := c.load.awaitRoom(ctx)
		if bytes == 0 {
			break
		}
		started := time.Now()
		rows, err := c.claim(finishing, bytes, func(ctx context.Context, request store.ClaimRequest) (chains []store.Chain, err error) {
			request.After = cursor
			chains, cursor, err = c.Store.Claim(ctx, request)
			return chains, err
		})
		if err != nil {
			failures++
			c.warn(err)
			wait.Sleep(ctx, c.outageBackoff().After(failures))
			continue
		}
		if failures, waste = 0, waste+time.Since(started)-time.Duration(rows)*rowAllowance; cursor == 0 {
			break
		}
	}
	return waste - claimAllowance
}

func (c *claimer) claim(ctx context.Context, bytes int, ask func(context.Context, store.ClaimRequest) ([]store.Chain, error)) (rows int, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.Config.Lease)
	defer cancel()
	started := time.Now()
	chains, err := ask(ctx, store.ClaimRequest{
		Chains: claimChains, Rows: claimRows, Bytes: bytes, Depth: claimDepth, MaxPayload: c.MaxMessageBytes, Lease: c.Config.Lease,
	})
	if err != nil {
		c.shortcut.forget()
	} else if len(chains) > 0 {
		c.pace.claimTook(time.Since(started))
	}
	for _, chain := range chains {
		rows += len(chain.Rows)
		c.start(chain)
	}
	return rows, err
}

func (c *claimer) warn(err error) {
	c.Telemetry.Quiet.Warn("cannot claim events; trying again", "error", telemetry.ErrorText(err))
}

// settled says that these aggregates are free again, and may have more.
func (c *claimer) settled(batch []outcome) {
	defer c.Wake.Raise()
	if !c.slowLaps.Load() {
		return
	}
	for _, o := range batch {
		if o.sent > 0 {
			c.shortcut.sent(o.chain.Lane, &o.chain.Rows[o.sent-1])
		}
	}
}
