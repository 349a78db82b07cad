package main

import (
	"encoding/base64"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

func (t *tool) delayedCommand() *cobra.Command {
	var (
		q admin.Query
		s admin.Selection
	)
	list := paging(t, &cobra.Command{
		Use:     "list",
		Short:   "List delayed events, in the order in which they fall due",
		Long:    "List delayed events, in the order in which they fall due. A running forwarder then moves each to the outbox.",
		Example: "  millrace delayed list -c service.yaml --topic orders --key order-7",
	}, &q, admin.Operator.ListDelayed, printDelayed)
	list.Flags().StringVar(&q.Topic, "topic", "", "only events of this topic")
	list.Flags().StringVar(&q.Key, "key", "", "only events of this aggregate key")
	list.Flags().StringVar(&q.KeyBase64, "key-base64", "", "in place of --key, for one that is not text")

	show := showing(t, &cobra.Command{
		Use:     "show ID",
		Short:   "Show a delayed event with its headers and payload",
		Example: "  millrace delayed show -c service.yaml ID --json",
	}, &s, admin.Operator.ShowDelayed, printDelayedEvent)

	cancel := changing(t, &cobra.Command{
		Use:   "cancel ID...",
		Short: "Delete delayed events, so that they are never sent",
		Long: `Delete delayed events, so that they are never sent. This cannot be undone, and leaves no record.

If an id is unknown or ambiguous, or its event has entered the outbox, nothing is changed.`,
		Example: "  millrace delayed cancel -c service.yaml ID",
		Args:    cobra.MinimumNArgs(1),
	}, &s, admin.Operator.CancelDelayed, func(p *page, changed admin.Changed) {
		p.row("Cancelled " + counted(changed.Count, "delayed event") + ", for good.")
	})

	for _, cmd := range []*cobra.Command{show, cancel} {
		offerSeq(cmd, &s)
		cmd.Flags().StringVar(&s.Topic, "topic", "", "only events of this topic")
	}
	return group("delayed", "Inspect and cancel events that wait for their time", list, show, cancel)
}

func printDelayed(p *page, events []admin.DelayedEvent) {
	p.row("ID", "SEQ", "TOPIC", "KEY", "TYPE", "CREATED", "DUE")
	for _, e := range events {
		p.row(e.ID, number(e.Seq), e.Topic, p.clip(e.Key, nameWidth), p.clip(e.Type, nameWidth), moment(e.CreatedAt), moment(e.DueAt))
	}
}

func printDelayedEvent(p *page, e admin.DelayedEvent) {
	p.field("ID", e.ID)
	p.field("Seq", number(e.Seq))
	p.field("Topic", e.Topic)
	p.field("Key", e.Key)
	p.field("Key in base64", base64.StdEncoding.EncodeToString(e.KeyBase64))
	p.field("Type", e.Type)
	p.field("Created", moment(e.CreatedAt))
	p.field("Due", moment(e.DueAt))
	printContent(p, e.Content)
}
