package main

import (
	"context"
	"errors"
	"fmt"
)

func pipelineLayout() layout {
	return layout{
		figures: []figure{rateFigure("events/s")},
		note: "The consumer has joined its group. The clock runs from the start of the forwarder's process until the last effect\n" +
			"has committed, in another database of the same server.\n" + consumersChecked,
	}
}

// pipeline times a backlog from one service's outbox to its effects in another.
func pipeline(series events, from contender, to consumer) entry {
	return entry{name: from.name, about: series.String() + "; " + to.String(), measure: func(ctx context.Context, t *trial) (sample, error) {
		table, err := t.createEffects(ctx)
		if err != nil {
			return sample{}, err
		}
		if err := (drain{events: series}).prepare(ctx, t, from); err != nil { // t.url is now the outbox's
			return sample{}, fmt.Errorf("prepare: %w", err)
		}
		process, err := to.start(ctx, t, table)
		if err != nil {
			return sample{}, err
		}
		if err := (fleet{process}).await(ctx, 1, t.joinedConsumers); err != nil {
			return sample{}, fmt.Errorf("join the group: %w", err)
		}
		command, err := from.command(t, 0)
		if err != nil {
			return sample{}, err
		}
		forwarder, err := t.launchMetered(command)
		if err != nil {
			return sample{}, err
		}
		ended, err := table.await(ctx, fleet{process, forwarder}, series.count)
		if err != nil {
			return sample{}, err
		}
		used, forwarderErr := fleet{forwarder}.stop(ctx)
		_, consumerErr := fleet{process}.stop(ctx)
		return sample{events: series.count, elapsed: ended.Sub(used.Started)}, errors.Join(forwarderErr, consumerErr, table.verify(ctx, series))
	}}
}

// joinedConsumers counts the group's members, once they have their partitions.
func (t *trial) joinedConsumers() (int, error) {
	groups, err := t.kafka.admin.DescribeConsumerGroups([]string{consumerName + ":" + t.topic})
	if err != nil || len(groups) == 0 || groups[0].State != "Stable" {
		return 0, err
	}
	return len(groups[0].Members), nil
}
