package outboxstore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/store"
)

// Layout is what Kafka says of a topic. Before version 2.8 it gives no id.
type Layout struct {
	TopicID    string
	Partitions int32
}

// Placement says over how many partitions each aggregate of a topic is spread, so that none moves when
// partitions are added. Lanes rise with time, so it only has to say from which lane on each count holds.
//
// A new count takes two writes, and no lock. The first announces it, and from then on no forwarder sends by
// this placement. So no lane that begins after that write has been sent, and the second gives it all such lanes.
type Placement struct {
	TopicID    string     `json:"topic_id"`
	Boundaries []boundary `json:"boundaries"` // by rising lane, and never empty once stored
	Announced  int32      `json:"announced,omitempty"`
}

type boundary struct {
	FromLane   int64 `json:"from_lane"`
	Partitions int32 `json:"partitions"`
}

// SpreadOver places every aggregate by the topic's present count.
func SpreadOver(l Layout) Placement {
	return Placement{TopicID: l.TopicID, Boundaries: []boundary{{Partitions: l.Partitions}}}
}

// Partitions returns the count for a lane that was claimed before p was read. p must fit its topic.
func (p Placement) Partitions(lane int64) (count int32) {
	for _, b := range p.Boundaries {
		if b.FromLane <= lane {
			count = b.Partitions
		}
	}
	return count
}

func (p Placement) newest() boundary { return p.Boundaries[len(p.Boundaries)-1] }

// Fits reports whether p is complete, and made for that layout.
func (p Placement) Fits(l Layout) bool {
	return len(p.Boundaries) > 0 && p.Announced == 0 && !p.Contradicts(l) && p.newest().Partitions == l.Partitions
}

// Contradicts reports whether either l is stale, or its topic was made again.
func (p Placement) Contradicts(l Layout) bool {
	return len(p.Boundaries) > 0 && (p.TopicID != l.TopicID && p.TopicID != "" && l.TopicID != "" || l.Partitions < p.newest().Partitions)
}

// next returns what to write instead of p, if anything. No lane was above lastLane when p had been read.
func (p Placement) next(l Layout, lastLane int64) (_ Placement, changed bool) {
	switch sameID := p.TopicID != "" && p.TopicID == l.TopicID; {
	case len(p.Boundaries) == 0, p.Contradicts(l) && !sameID:
		return SpreadOver(l), true
	case p.Announced > 0:
		p.Boundaries, p.Announced = append(slices.Clone(p.Boundaries), boundary{FromLane: lastLane + 1, Partitions: p.Announced}), 0
	case l.Partitions > p.newest().Partitions:
		p.TopicID, p.Announced = l.TopicID, l.Partitions
	default:
		return p, false
	}
	return p, true
}

// storedPlacement is a topic's row. Its text is empty if there is none.
type storedPlacement struct {
	text     string
	lastLane int64
}

func readPlacement(ctx context.Context, s *store.Store, topic string) (p Placement, row storedPlacement, err error) {
	row, _, err = store.First(ctx, s, queries.Named("read_placement"), func(r *storedPlacement) []any { return []any{&r.text, &r.lastLane} }, topic)
	if err == nil {
		p, err = parsePlacement(row.text)
	}
	return p, row, err
}

func parsePlacement(text string) (p Placement, err error) {
	if text == "" {
		return p, nil
	} else if err := json.Unmarshal([]byte(text), &p); err != nil {
		return Placement{}, fmt.Errorf("the topic's row in millrace_topics: %w", err)
	}
	return p, nil
}

// swapPlacement does nothing if a peer has written since was was read.
func swapPlacement(ctx context.Context, s *store.Store, topic string, was storedPlacement, p Placement) (swapped bool, err error) {
	text, _ := json.Marshal(p) // strings and integers always encode
	changed, err := s.Write(ctx, queries.Named("swap_placement"), topic, string(text), was.text)
	return changed > 0, err
}

// Place brings a topic's placement up to date with its layout, and returns it. It calls lookAgain rather
// than trust a layout that contradicts what is stored.
func Place(ctx context.Context, s *store.Store, topic string, l Layout, lookAgain func() (Layout, error)) (Placement, error) {
	for ctx.Err() == nil { // each turn but the last sees a write, ours or a peer's
		p, row, err := readPlacement(ctx, s, topic)
		if err == nil && p.Contradicts(l) {
			l, err = lookAgain()
		}
		if err != nil {
			return p, err
		}
		next, changed := p.next(l, row.lastLane)
		if !changed {
			return p, nil
		} else if _, err := swapPlacement(ctx, s, topic, row, next); err != nil {
			return p, err
		}
	}
	return Placement{}, context.Cause(ctx)
}

// UnplacedTopics have aggregates and no placement, as after an upgrade.
func UnplacedTopics(ctx context.Context, s *store.Store) ([]string, error) {
	return store.Collect(ctx, s, queries.Named("unplaced_topics"), store.Single[string])
}

// Spread places all of a topic's aggregates over all its partitions, and counts those that had fewer.
func Spread(ctx context.Context, s *store.Store, topic string, l Layout, dryRun bool) (aggregates int64, err error) {
	p, row, err := readPlacement(ctx, s, topic)
	if err != nil || len(p.Boundaries) == 0 || p.Contradicts(l) {
		return 0, err
	}
	before := row.lastLane + 1
	if p.Fits(l) {
		before = p.newest().FromLane
	}
	aggregates, _, err = store.First(ctx, s, queries.Named("count_aggregates"), store.Single[int64], topic, before)
	if err != nil || dryRun {
		return aggregates, err
	}
	swapped, err := swapPlacement(ctx, s, topic, row, SpreadOver(l))
	if err == nil && !swapped {
		err = store.ErrChanged
	}
	return aggregates, err
}
