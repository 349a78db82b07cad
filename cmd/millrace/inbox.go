package main

import (
	"encoding/base64"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

func (t *tool) inboxCommand() *cobra.Command {
	v := &verbs[admin.InboxEvent]{
		name: "inbox", short: "Inspect and mend events that a handler could not apply",
		rows: "events", stuck: "blocked events", all: "parked event",
		states: admin.InboxStates(), filters: []string{"consumer", "topic"}, idsRepeat: true,
		list: view[admin.Query, []admin.InboxEvent]{read: admin.Operator.ListInbox, print: printInbox, cmd: &cobra.Command{
			Use:   "list",
			Short: "List parked events",
			Long: `List events in the order in which they were set aside. A parked event is blocked because its
handler failed, queued behind a blocked one of its aggregate, waiting for missing events, or
late because later ones went first. --state blocked lists the first of each queue, of any kind.`,
			Example: "  millrace inbox list -c service.yaml --state blocked --consumer risk",
		}},
		show: view[admin.Selection, admin.InboxEvent]{read: admin.Operator.ShowInbox, print: printInboxEvent, cmd: &cobra.Command{
			Use:     "show ID",
			Short:   "Show a parked event with its error, headers and payload",
			Example: "  millrace inbox show -c service.yaml ID --json",
		}},
		errors: admin.Operator.InboxErrors,
		retry: action{do: admin.Operator.RetryInbox, outcome: "Made %s due now, for a running consumer to try.", noun: "aggregate", cmd: &cobra.Command{
			Use:   "retry (ID... | --all | --group GROUP --count N)",
			Short: "Try parked events now",
			Long: `Have the running service try these events' aggregates now, each from its first parked event.

For a waiting event this accepts the gap: it applies without the missing events. To lose none,
run "millrace outbox replay" on their producer instead. A late event applies out of order.
--all does neither: it retries only the events that have failed.`,
			Example: "  millrace inbox retry -c service.yaml --all --consumer risk",
		}},
		giveUp: action{do: admin.Operator.SkipInbox, outcome: "Skipped %s, for good.", noun: "event", cmd: &cobra.Command{
			Use:   "skip (ID... | --group GROUP --count N)",
			Short: "Give up on parked events, for good",
			Long: `Give up on parked events, which frees those behind them. This cannot be undone: the handler
never gets them, and a repeat counts as a duplicate. The rows stay, as skipped.

To skip the first waiting event of an aggregate also accepts the gap before it.`,
			Example: "  millrace inbox skip -c service.yaml ID",
		}},
	}
	return v.command(t)
}

func printInbox(p *page, events []admin.InboxEvent) {
	p.row("ID", "STATE", "CONSUMER", "TOPIC", "KEY", "TYPE", "PARKED", "ATTEMPTS", "ERROR")
	for _, e := range events {
		p.row(e.ID, e.State, e.Consumer, e.Topic, p.clip(e.Key, nameWidth), p.clip(e.Type, nameWidth),
			moment(e.ParkedAt), number(e.Attempts), p.listedError(e.LastError, e.ErrorIsPast))
	}
}

func printInboxEvent(p *page, e admin.InboxEvent) {
	p.field("ID", e.ID)
	p.field("Seq", number(e.Seq))
	p.field("State", e.State)
	p.field("Consumer", e.Consumer)
	p.field("Topic", e.Topic)
	p.field("Key", p.clip(e.Key, contentWidth))
	p.field("Key in base64", base64.StdEncoding.EncodeToString(e.KeyBase64))
	p.field("Type", p.clip(e.Type, contentWidth))
	p.field("Producer", e.Producer)
	if e.Missing != (admin.Positions{}) {
		p.field("Missing", e.Missing.String())
	}
	p.field("Parked", moment(e.ParkedAt))
	p.field("Tried", moment(e.TriedAt))
	p.field("Skipped", moment(e.SkippedAt))
	p.field("Attempts", number(e.Attempts))
	p.field(errorLabel(e.ErrorIsPast), e.LastError)
	printContent(p, e.Content)
}
