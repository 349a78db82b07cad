package forwarder

import (
	"context"
	"slices"
	"sync"
	"time"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// An event with no key is a chain of its own, and an envelope for each would double the cost of a backlog.
// Having no order, those of one topic can share runs. A run goes to one partition, so a claim
// keeps up to keylessRuns of them. Benchmark: keyless.
const keylessRuns = 32

// bundle returns the chains that may share runs, in bundles of several, and the others.
func bundle(chains []outboxstore.Chain) (bundles [][]outboxstore.Chain, others []outboxstore.Chain) {
	byTopic := map[string][]outboxstore.Chain{}
	for _, chain := range chains {
		if head := &chain.Rows[0]; head.Key == "" && head.Attempts == 0 {
			byTopic[head.Topic] = append(byTopic[head.Topic], chain)
		} else {
			others = append(others, chain)
		}
	}
	for _, keyless := range byTopic {
		if len(keyless) <= keylessRuns {
			others = append(others, keyless...)
		} else {
			bundles = slices.AppendSeq(bundles, slices.Chunk(keyless, (len(keyless)+keylessRuns-1)/keylessRuns))
		}
	}
	return bundles, others
}

// deliverBundle delivers the chains as one, and reports each one's outcome. Those behind a failure
// need not wait for it, and go on alone.
func (s *subscriber) deliverBundle(ctx context.Context, lastStart time.Time, chains []outboxstore.Chain) {
	joined := outboxstore.Chain{Rows: make([]outboxstore.Row, len(chains))}
	for i, chain := range chains {
		joined.Rows[i] = chain.Rows[0]
	}
	all := s.deliverChain(ctx, lastStart, joined)
	var alone sync.WaitGroup
	defer alone.Wait()
	for i, chain := range chains {
		switch {
		case i < all.sent:
			s.outcomes <- outcome{chain: chain, sent: 1, slowestSend: all.slowestSend}
		case i == all.sent:
			s.outcomes <- outcome{chain: chain, err: all.err, slowestSend: all.slowestSend}
		default:
			alone.Go(func() { s.outcomes <- s.deliverChain(ctx, lastStart, chain) })
		}
	}
}
