package admin

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	warningstore "github.com/millrace/millrace/internal/store/warnings"
)

// Warning is a condition that puts a guarantee at risk, or has broken one. Its JSON names are public.
type Warning struct {
	Kind         warningstore.WarningKind `json:"kind"`
	Consumer     string                   `json:"consumer,omitempty"`
	Topic        string                   `json:"topic,omitempty"`
	OtherService string                   `json:"other_service,omitempty"`
	Loop         string                   `json:"loop,omitempty"`
	Records      int64                    `json:"records,omitempty"`
	SeenAt       time.Time                `json:"seen_at"`
	Detail       string                   `json:"detail"`
	Remedy       string                   `json:"remedy"`
	Cause        string                   `json:"-"` // Detail has it
}

// Warnings lists those that hold now.
func (o Operator) Warnings(ctx context.Context) ([]Warning, error) {
	return ReadWarnings(ctx, o.Store, o.Config.Service)
}

// ReadWarnings is Operator.Warnings for a caller that only reads.
func ReadWarnings(ctx context.Context, from *store.Store, service string) ([]Warning, error) {
	rows, err := warningstore.Warnings(ctx, from, service)
	return explainAll(rows, service), err
}

// Acknowledge removes and returns the warnings that tell of the past. An empty field of sub matches all.
func (o Operator) Acknowledge(ctx context.Context, sub inboxstore.Subscription) ([]Warning, error) {
	if err := checkText(sub.Consumer, sub.Topic); err != nil {
		return nil, err
	}
	rows, err := warningstore.AcknowledgeWarnings(ctx, o.Store, sub)
	if err == nil {
		err = inboxstore.ReleaseUnseen(ctx, o.Store, sub, o.Config.Inbox.Retention)
	}
	return explainAll(rows, o.Config.Service), err
}

func explainAll(rows []warningstore.Warning, service string) []Warning {
	return mapped(rows, func(row warningstore.Warning) Warning { return explain(row, service) })
}

// CompactionWarning is what a running consumer raises, for a caller that has looked at the topic itself.
func CompactionWarning(sub inboxstore.Subscription) Warning {
	return explain(warningstore.Warning{Kind: warningstore.TopicCompacted, Subscription: sub}, "")
}

// explain puts a warning into the words that every view of it shows.
func explain(row warningstore.Warning, service string) Warning {
	w := Warning{
		Kind: row.Kind, Consumer: row.Consumer, Topic: row.Topic, OtherService: row.OtherService, Loop: row.Loop,
		Records: row.Records, SeenAt: row.SeenAt, Cause: row.Cause,
	}
	const replay = "with `millrace outbox replay` on the producer, then run `millrace acknowledge` here"
	switch w.Kind {
	case warningstore.RecordsDropped:
		w.Detail = fmt.Sprintf("Kafka dropped %d of the records of topic %s before consumer %s had handled them", w.Records, w.Topic, w.Consumer)
		w.Remedy = "send them again " + replay
	case warningstore.TopicReplaced:
		w.Detail = fmt.Sprintf("topic %s was made again or cut short, so consumer %s went back to its oldest record", w.Topic, w.Consumer)
		w.Remedy = "send what the old topic may have held unread " + replay
	case warningstore.SharedGroup:
		other := w.OtherService
		if other == service {
			other += " on another database"
		}
		w.Detail = fmt.Sprintf("services %s and %s both consume topic %s as %s, so each gets only some of its events", service, other, w.Topic, w.Consumer)
		w.Remedy = "stop the one that does not belong there, or give its consumer another name; the other then catches up by itself"
	case warningstore.OffsetsMoved:
		w.Detail = fmt.Sprintf("consumer %s of topic %s waits, since another program has moved its group's offset past records that it has not handled (%s)",
			w.Consumer, w.Topic, row.Cause)
		w.Remedy = "pause it, run `millrace consumer reset` with `--to saved` to handle those records or with `--to group` if that program has, and resume it"
	case warningstore.TopicCompacted:
		w.Detail = fmt.Sprintf("topic %s is compacted, so Kafka may remove events before consumer %s has handled them", w.Topic, w.Consumer)
		w.Remedy = "set the topic's cleanup.policy to delete or, if only each key's last event matters, give the handler HandlerAllowGaps"
	case warningstore.SharedSchema:
		w.Detail = fmt.Sprintf("services %s and %s use the same tables, so each takes the other's runs and sends its events", service, w.OtherService)
		w.Remedy = "give each service a database or a schema of its own"
	case warningstore.Stalled:
		w.Detail = fmt.Sprintf("the loop %q keeps failing (%s)", w.Loop, row.Cause)
		w.Remedy = "remove the cause, which `millrace doctor` may show, and the work resumes by itself"
	case warningstore.BrokerUnreachable:
		w.Detail = fmt.Sprintf("Kafka is unreachable, so events wait in the outbox (%s)", row.Cause)
		w.Remedy = "bring it back or mend the way to it, which `millrace doctor` checks, and sending resumes by itself"
	case warningstore.HookOwed:
		w.Detail = fmt.Sprintf("OnFailure has yet to commit for %d of the failed runs of job %q (%s)", w.Records, w.Loop,
			cmp.Or(row.Cause, "a try is under way, or no process has the hook"))
		w.Remedy = "mend or deploy the hook, which is then tried again, or compensate by hand and use `millrace runs cancel`"
	case warningstore.RunsFailing:
		w.Detail = fmt.Sprintf("job %q keeps failing, in %d of its unfinished runs (%s)", w.Loop, w.Records, cmp.Or(row.Cause, "their workers died"))
		w.Remedy = "remove the cause, which `millrace runs errors` shows, before they run out of attempts"
	case warningstore.RunsDeferred:
		w.Detail = fmt.Sprintf("RetryAfter has put off %d of the runs of job %q for over an hour (%s)", w.Records, w.Loop, row.Cause)
		w.Remedy = "remove the cause, or end them with `millrace runs cancel`"
	default:
		w.Detail, w.Remedy = fmt.Sprintf("a newer build reports %s", w.Kind), "run `millrace status` from that build"
	}
	return w
}
