package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

func (t *tool) acknowledgeCommand() *cobra.Command {
	var selected inboxstore.Subscription
	cmd := &cobra.Command{
		Use:   "acknowledge",
		Short: "Clear the warnings of dropped records and replaced topics",
		Long: `Clear the warnings of dropped records and replaced topics, and print them. It brings no
record back: run "millrace outbox replay" on the producer first. Other warnings clear by
themselves once their cause is gone.`,
		Example: "  millrace acknowledge -c service.yaml --topic loans",
		Args:    cobra.NoArgs,
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
			cleared, err := op.Acknowledge(ctx, selected)
			if err != nil {
				return err
			}
			return report(t, cleared, printAcknowledged)
		}),
	}
	cmd.Flags().StringVar(&selected.Consumer, "consumer", "", "only warnings of this consumer")
	cmd.Flags().StringVar(&selected.Topic, "topic", "", "only warnings of this topic")
	return t.offerJSON(cmd)
}

func printAcknowledged(p *page, cleared []admin.Warning) {
	if len(cleared) == 0 {
		p.row("There is nothing to acknowledge.")
	}
	for _, w := range cleared {
		p.row("Acknowledged", w.Detail)
	}
}
