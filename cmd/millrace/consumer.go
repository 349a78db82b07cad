package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/wait"
)

// pausePatience outlasts the heartbeat of a replica that was killed.
const pausePatience = 2 * consumerstore.HeartbeatLifetime

func (t *tool) consumerCommand() *cobra.Command {
	return group("consumer", "See, pause and move the consumers", t.consumerListCommand(), t.pauseCommand(),
		t.steeringCommand(&cobra.Command{Use: "resume", Short: "Let a paused consumer go on"}, admin.Operator.ResumeConsumer,
			"Resumed. Its replicas go on within seconds."),
		t.resetCommand(),
		t.steeringCommand(&cobra.Command{Use: "remove", Short: "Forget a consumer that was retired"}, admin.Operator.RemoveConsumer,
			"Removed. Its position and its inbox stay, and so do any parked events until you skip them."))
}

func (t *tool) consumerListCommand() *cobra.Command {
	return t.offerJSON(&cobra.Command{
		Use: "list", Short: "Show each consumer's state, lag and last error", Args: cobra.NoArgs,
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
			consumers, err := op.Consumers(ctx)
			if err != nil {
				return err
			}
			return report(t, consumers, printConsumers)
		}),
	})
}

func printConsumers(p *page, consumers []admin.ConsumerStatus) {
	if len(consumers) == 0 {
		p.row("No consumer is known.")
		return
	}
	p.row("CONSUMER", "TOPIC", "STATE", "REPLICAS", "LAG", "OLDEST", "LAST ERROR AT", "LAST ERROR")
	for _, c := range consumers {
		lag, oldest := "unknown", "-"
		if c.NeverWritten {
			lag = "never written to"
		} else if c.LagKnown {
			lag = number(c.Lag)
		}
		if c.OldestAgeSeconds > 0 {
			oldest = span(c.OldestAgeSeconds)
		}
		p.row(c.Consumer, c.Topic, c.State(), number(c.Replicas), lag, oldest, moment(c.LastErrorAt), p.listedError(c.LastError, c.ErrorIsPast))
	}
}

// onConsumer makes cmd take a consumer's name and its topic.
func (t *tool) onConsumer(cmd *cobra.Command, fn func(context.Context, admin.Operator, inboxstore.Subscription) error) *cobra.Command {
	cmd.Use += " NAME --topic TOPIC"
	cmd.Args = cobra.ExactArgs(1)
	topic := cmd.Flags().String("topic", "", "the topic that it consumes (required)")
	_ = cmd.MarkFlagRequired("topic") // it exists
	cmd.RunE = t.withOperator(func(ctx context.Context, op admin.Operator, args []string) error {
		return fn(ctx, op, inboxstore.Subscription{Consumer: args[0], Topic: *topic})
	})
	return t.offerJSON(cmd)
}

func (t *tool) steeringCommand(cmd *cobra.Command, steer func(admin.Operator, context.Context, inboxstore.Subscription) error, done string) *cobra.Command {
	return t.onConsumer(cmd, func(ctx context.Context, op admin.Operator, sub inboxstore.Subscription) error {
		if err := steer(op, ctx, sub); err != nil {
			return err
		}
		return report(t, admin.Changed{Count: 1}, func(p *page, _ admin.Changed) { p.row(done) })
	})
}

func (t *tool) pauseCommand() *cobra.Command {
	return t.steeringCommand(&cobra.Command{
		Use: "pause", Short: "Stop a consumer in all its replicas",
		Long: `Stop a consumer in all its replicas, and wait until they have stopped. They leave their Kafka
group, and try no parked event. The pause outlasts restarts, until "millrace consumer resume".`,
		Example: "  millrace consumer pause ledger --topic loans -c service.yaml",
	}, pauseAndWait, "Paused, until `millrace consumer resume`.")
}

func pauseAndWait(op admin.Operator, ctx context.Context, sub inboxstore.Subscription) error { //nolint:revive // it stands in for a method
	if err := op.PauseConsumer(ctx, sub); err != nil {
		return err
	}
	for deadline := time.Now().Add(pausePatience); ; wait.Sleep(ctx, 100*time.Millisecond) {
		c, err := op.Consumer(ctx, sub)
		if err != nil || c.Stopping == 0 {
			return err
		} else if time.Now().After(deadline) {
			return fmt.Errorf("the pause is recorded, but %s not yet stopped: a handler may be ignoring its context", counted(int64(c.Stopping), "replica"))
		}
	}
}
