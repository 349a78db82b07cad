package main

import (
	"encoding/base64"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

func (t *tool) outboxCommand() *cobra.Command {
	v := &verbs[admin.OutboxEvent]{
		name: "outbox", short: "Inspect and mend events on their way to Kafka",
		rows: "events", stuck: "blocked events", all: "blocked event",
		states: admin.OutboxStates(), filters: []string{"topic"}, idsRepeat: true,
		list: view[admin.Query, []admin.OutboxEvent]{read: admin.Operator.ListOutbox, print: printOutbox, cmd: &cobra.Command{
			Use:   "list",
			Short: "List events, by default the pending ones",
			Long: `List pending and blocked events oldest first, and others newest first. A blocked event is
a pending one whose send has failed: it holds up the rest of its aggregate.`,
			Example: `  millrace outbox list -c service.yaml --state blocked
  millrace outbox list -c service.yaml --state all --topic loans --key loan-7`,
		}},
		show: view[admin.Selection, admin.OutboxEvent]{read: admin.Operator.ShowOutbox, print: printOutboxEvent, cmd: &cobra.Command{
			Use:     "show ID",
			Short:   "Show an event with its error, headers and payload",
			Example: "  millrace outbox show -c service.yaml ID --json",
		}},
		errors: admin.Operator.OutboxErrors,
		retry: action{do: admin.Operator.RetryOutbox, outcome: "Made %s due now, for a running forwarder to try.", noun: "event", cmd: &cobra.Command{
			Use:     "retry (ID... | --all | --group GROUP --count N)",
			Short:   "Try blocked events now",
			Long:    "End the backoff of blocked events, so that a running forwarder tries them now. Order is kept.",
			Example: "  millrace outbox retry -c service.yaml --all --topic loans",
		}},
		giveUp: action{do: admin.Operator.SkipOutbox, outcome: "Skipped %s, for good.", noun: "event", cmd: &cobra.Command{
			Use:   "skip (ID... | --group GROUP --count N)",
			Short: "Give up on pending events, for good",
			Long: `Give up on pending events, which frees those behind them. This cannot be undone. The rows
stay, as skipped, and replay leaves them out. An event that is in flight may still arrive.
Skipping a replayed event only calls off the repeat.`,
			Example: "  millrace outbox skip -c service.yaml ID",
		}},
	}
	return v.command(t, t.replayCommand(), t.spreadCommand())
}

func printOutbox(p *page, events []admin.OutboxEvent) {
	p.row("ID", "STATE", "TOPIC", "KEY", "POSITION", "TYPE", "CREATED", "ATTEMPTS", "ERROR")
	for _, e := range events {
		p.row(e.ID, e.State, e.Topic, p.clip(e.Key, nameWidth), number(e.Position), p.clip(e.Type, nameWidth),
			moment(e.CreatedAt), number(e.Attempts), p.listedError(e.LastError, e.ErrorIsPast))
	}
}

func printOutboxEvent(p *page, e admin.OutboxEvent) {
	p.field("ID", e.ID)
	p.field("Seq", number(e.Seq))
	p.field("State", e.State)
	p.field("Topic", e.Topic)
	p.field("Key", e.Key)
	p.field("Key in base64", base64.StdEncoding.EncodeToString(e.KeyBase64))
	p.field("Position", number(e.Position))
	p.field("Type", e.Type)
	p.field("Created", moment(e.CreatedAt))
	p.field("Replayed", moment(e.ReplayedAt))
	p.field("Sent", moment(e.SentAt))
	p.field("Skipped", moment(e.SkippedAt))
	p.field("Attempts", number(e.Attempts))
	p.field("Next attempt", moment(e.NextAttemptAt))
	p.field(errorLabel(e.ErrorIsPast), e.LastError)
	printContent(p, e.Content)
}
