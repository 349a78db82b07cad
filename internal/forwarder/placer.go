package forwarder

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// layoutPoll is how soon a count of partitions is stored, once the destination knows it.
const layoutPoll = time.Second

// unplacedPoll is the pause between two searches for topics that were last sent to by an older build.
const unplacedPoll = time.Minute

// placer keeps each aggregate on its partition, by the placement that is stored for its topic.
type placer struct {
	*Forwarder
	turns sync.Map // a mutex for each topic, so that one chain makes a change that many find to be needed
}

// partitionsOf returns over how many partitions a chain's key is spread, or 0 for all.
func (p *placer) partitionsOf(ctx context.Context, chain outboxstore.Chain) (int32, error) {
	head, placement := &chain.Rows[0], chain.Placement
	if head.Key == "" {
		return 0, nil
	}
	layout, err := p.Destination.Layout(ctx, head.Topic, false)
	if err != nil || layout.Partitions == 0 {
		return 0, err
	} else if !placement.Fits(layout) {
		placement, err = p.place(ctx, head.Topic)
	}
	return placement.Partitions(chain.Lane), err
}

func (p *placer) place(ctx context.Context, topic string) (outboxstore.Placement, error) {
	found, _ := p.turns.LoadOrStore(topic, new(sync.Mutex))
	turn := found.(*sync.Mutex)
	turn.Lock()
	defer turn.Unlock()
	layout, err := p.Destination.Layout(ctx, topic, false)
	if err != nil {
		return outboxstore.Placement{}, err
	}
	return outboxstore.Place(ctx, p.Store, topic, layout, func() (outboxstore.Layout, error) { return p.Destination.Layout(ctx, topic, true) })
}

// followLayouts stores a new count without waiting for an event, whose aggregate would be too early for it.
func (p *placer) followLayouts(ctx context.Context) {
	seen := map[string]outboxstore.Layout{}
	var searched time.Time
	p.Telemetry.Loop("noting new partitions", "cannot note a topic's partitions; trying again").Repeat(ctx, nil, func() (time.Duration, error) {
		bounded, cancel := context.WithTimeout(ctx, SendTimeout(p.Config.Lease))
		defer cancel()
		var unplaced []string
		var failures error
		if time.Since(searched) > unplacedPoll {
			if unplaced, failures = outboxstore.UnplacedTopics(bounded, p.Store); failures == nil {
				searched = time.Now()
			}
		}
		for topic, layout := range p.Destination.KnownLayouts(bounded, unplaced) {
			if seen[topic] == layout && !slices.Contains(unplaced, topic) {
				continue
			} else if _, err := p.place(bounded, topic); err != nil {
				failures = errors.Join(failures, err)
			} else {
				seen[topic] = layout
			}
		}
		return layoutPoll, failures
	})
}
