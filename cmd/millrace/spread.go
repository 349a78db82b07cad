package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

const spreadCost = `The new events of an aggregate that moves can overtake its old ones. A consumer that knows the
aggregate waits for the old ones. One that does not, such as a new consumer, may apply the new
ones first and set the old ones aside. Other programs see the disorder, and a compacted topic
keeps a stale value in the old partition.`

func (t *tool) spreadCommand() *cobra.Command {
	var (
		topic       string
		dryRun, yes bool
	)
	cmd := &cobra.Command{
		Use:   "spread --topic TOPIC",
		Short: "Move old aggregates onto partitions that were added",
		Long: `An aggregate keeps its partition when partitions are added, so only new ones use those. This
places all of a topic's aggregates over all of its partitions. It cannot be undone.

` + spreadCost,
		Example: "  millrace outbox spread -c service.yaml --topic loans --dry-run",
		Args:    cobra.NoArgs,
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
			if t.keyboard != nil && !yes && !dryRun {
				if err := t.confirmSpread(ctx, op, topic); err != nil {
					return err
				}
			}
			spread, err := op.Spread(ctx, topic, dryRun)
			if err != nil {
				return err
			}
			return report(t, spread, printSpread)
		}),
	}
	cmd.Flags().StringVar(&topic, "topic", "", "the topic whose aggregates to spread")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count the aggregates and change nothing")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask at a terminal")
	return t.offerJSON(cmd)
}

// confirmSpread asks only if there is an aggregate to spread.
func (t *tool) confirmSpread(ctx context.Context, op admin.Operator, topic string) error {
	dry, err := op.Spread(ctx, topic, true)
	if err != nil || dry.Aggregates == 0 {
		return err
	}
	t.tell(admin.Preview{Effects: []string{"This spreads " + counted(dry.Aggregates, "aggregate") + ", and cannot be undone.", spreadCost}})
	return t.ask(ctx)
}

func printSpread(p *page, r admin.SpreadReport) {
	partitions := counted(int64(r.Partitions), "partition")
	switch {
	case r.Aggregates == 0:
		p.row("No aggregate has to move: all are spread over " + partitions + ".")
		return
	case r.DryRun:
		p.row("Would spread " + counted(r.Aggregates, "aggregate") + " over " + partitions + ". Nothing was changed.")
	default:
		p.row("Spread " + counted(r.Aggregates, "aggregate") + " over " + partitions + ".")
	}
	for line := range strings.SplitSeq(spreadCost, "\n") {
		p.row(line)
	}
}
