package admin

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	statusstore "github.com/millrace/millrace/internal/store/status"
)

// CheckNames explains an empty list of the "outbox" or the "inbox". Those lists, and retrying all,
// are no error with an unknown name, since scripts rely on that.
func (o Operator) CheckNames(ctx context.Context, list, consumer, topic string) error {
	switch list {
	case "outbox":
		return o.checkOutboxTopic(ctx, topic)
	case "delayed": // nothing remembers their topics
		return nil
	}
	return o.checkInboxNames(ctx, consumer, topic)
}

// checkOutboxTopic tells a mistyped topic from one with nothing to show.
func (o Operator) checkOutboxTopic(ctx context.Context, topic string) error {
	if topic == "" {
		return nil
	}
	topics, err := statusstore.OutboxTopics(ctx, o.Store)
	names := mapped(topics, func(t statusstore.OutboxTopic) string { return t.Name })
	if err != nil || slices.Contains(names, topic) {
		return err
	}
	// A rare topic of keyless events can be missing from those.
	if rows, err := outboxstore.ListOutbox(ctx, o.Store, "all", store.Filter{Topic: topic, Limit: 1}); err != nil || len(rows) > 0 {
		return err
	}
	return checkAmong("topic", topic, names)
}

// checkInboxNames does the same for a consumer and its topic.
func (o Operator) checkInboxNames(ctx context.Context, consumer, topic string) error {
	if consumer == "" && topic == "" {
		return nil
	}
	known, err := inboxstore.KnownSubscriptions(ctx, o.Store)
	if err != nil {
		return err
	} else if err := checkAmong("consumer", consumer, mapped(known, func(s inboxstore.Subscription) string { return s.Consumer })); err != nil {
		return err
	}
	return checkAmong("topic", topic, mapped(known, func(s inboxstore.Subscription) string { return s.Topic }))
}

func checkAmong(what, name string, known []string) error {
	switch {
	case name == "" || slices.Contains(known, name):
		return nil
	case len(known) == 0:
		return refuse(ErrNotFound, "the %s %s is unknown: there is none yet", what, quote(name))
	}
	return refuse(ErrNotFound, "the %s %s is unknown: the known ones are %s", what, quote(name), some(slices.Compact(slices.Sorted(slices.Values(known)))))
}
