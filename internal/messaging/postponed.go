package messaging

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/millrace/millrace/internal/store"
)

// postponedBytes bounds the payloads that one batch keeps in memory.
const postponedBytes = 8 << 20

// Postponed keeps what the events of a batch publish until its end. The batch then takes the locks
// of all those aggregates in one order, so it cannot deadlock with another, and holds them briefly.
type Postponed struct {
	mu      sync.Mutex
	tx      *store.Tx
	events  []outgoing
	bytes   int
	written bool
}

// publish keeps events, or inserts them behind those that it has kept.
func (p *Postponed) publish(ctx context.Context, tx *store.Tx, events []outgoing) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.written {
		return insertInOrder(ctx, tx, events)
	} else if err := errors.Join(ctx.Err(), tx.Err(ctx)); err != nil {
		return tx.Abort(err)
	}
	for _, out := range events {
		out.Payload = bytes.Clone(out.Payload) // the caller may use its buffer again
		p.bytes += len(out.Payload)
	}
	if p.tx, p.events = tx, append(p.events, events...); p.bytes > postponedBytes {
		return p.write(ctx)
	}
	return nil
}

// Write implements store.Postponed.
func (p *Postponed) Write(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.write(ctx)
}

func (p *Postponed) write(ctx context.Context) error {
	events := p.events
	p.events, p.written = nil, true
	return insertInOrder(ctx, p.tx, events)
}
