package forwarder

import (
	"context"
	"sync/atomic"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/wait"
)

// What one claim may take.
const (
	claimChains = 512
	claimRows   = 4096
	claimDepth  = 256
	claimBytes  = 4 << 20
)

// What may be claimed and not yet settled. This bounds memory, whatever the backlog.
const (
	maxChains = 4 * claimChains
	maxRows   = 4 * claimRows
	maxBytes  = 4 * claimBytes
)

// load is the work in flight.
type load struct {
	chains, rows, bytes atomic.Int64
	eased               wait.Signal
}

func newLoad() *load { return &load{eased: wait.NewSignal()} }

func (l *load) add(chain store.Chain) { l.change(chain, 1) }

func (l *load) remove(chain store.Chain) {
	l.change(chain, -1)
	l.eased.Raise()
}

func (l *load) change(chain store.Chain, sign int64) {
	bytes := 0
	for i := range chain.Rows {
		bytes += len(chain.Rows[i].Payload) + len(chain.Rows[i].Headers)
	}
	l.chains.Add(sign)
	l.rows.Add(sign * int64(len(chain.Rows)))
	l.bytes.Add(sign * int64(bytes))
}

// awaitRoom waits until a whole claim fits, and reports false if ctx has ended.
func (l *load) awaitRoom(ctx context.Context) bool {
	for l.chains.Load() > maxChains-claimChains || l.rows.Load() > maxRows-claimRows || l.bytes.Load() > maxBytes-claimBytes {
		select {
		case <-l.eased:
		case <-ctx.Done():
			return false
		}
	}
	return ctx.Err() == nil
}
