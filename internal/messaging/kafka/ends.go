package kafka

import (
	"context"

	"github.com/millrace/millrace/internal/wait"
)

// followEnds notes where each partition's log ends, until ctx ends, so that what a deleted topic
// held unread can be counted. It also moves a position that rests short of the end past the
// offsets that hold nothing to handle, whose deletion would otherwise count as a loss.
func (s *positions) followEnds(ctx context.Context, f *fetcher) {
	for wait.Sleep(ctx, saveEvery) {
		news := map[*progress]reach{}
		for partition, p := range s.taken() {
			seen, marked := f.reach(partition), p.mark(0)
			if marked < seen.afterRecords {
				seen.next = marked
			}
			if seen.next > marked || seen.end != p.end.Load() {
				news[p] = seen
			}
		}
		if len(news) == 0 || s.of.awaitTopic(ctx) != nil {
			continue
		}
		for p, seen := range news {
			p.end.Store(seen.end)
			p.mark(seen.next)
		}
	}
}
