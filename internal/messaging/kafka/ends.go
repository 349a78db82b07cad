package kafka

import (
	"context"

	"github.com/millrace/millrace/internal/wait"
)

// followEnds notes where each partition's log ends, until ctx ends, so that what a deleted topic
// held unread can be counted. It also moves a position that rests short of the end past the
// offsets that hold nothing to handle, whose deletion would otherwise count as a loss.
func (s *positions) followEnds(ctx context.Context) {
	type look struct{ marked, end int64 }
	last, peeked := map[int32]look{}, map[int32]look{}
	for wait.Sleep(ctx, saveEvery) {
		news := map[*progress]look{}
		for partition, p := range s.partitions {
			claim := p.claim.Load()
			if claim == nil {
				continue
			}
			now := look{marked: p.mark(0), end: (*claim).HighWaterMarkOffset()}
			if now != last[partition] {
				last[partition], news[p] = now, now
			} else if now.marked < now.end && now != peeked[partition] {
				if next, err := s.of.reader.pastMarkers(partition, now.marked); err == nil { // else at the next look
					peeked[partition], news[p] = now, look{marked: next, end: now.end}
				}
			}
		}
		if len(news) == 0 || s.of.awaitTopic(ctx) != nil {
			continue
		}
		for p, seen := range news {
			p.end.Store(seen.end)
			p.mark(seen.marked)
		}
	}
}
