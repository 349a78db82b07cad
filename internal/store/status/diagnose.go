package statusstore

import (
	"context"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// OutboxTopic is a topic that events were published to.
type OutboxTopic struct {
	Name       string
	HasPending bool
}

// OutboxTopics costs the same with any number of rows, and so may miss a rare topic of keyless events.
func OutboxTopics(ctx context.Context, s *store.Store) ([]OutboxTopic, error) {
	return store.Collect(ctx, s, queries.Named("outbox_topics"), func(t *OutboxTopic) []any { return []any{&t.Name, &t.HasPending} }, inboxstore.TopicSample)
}

// InboxTopics costs the same with any number of rows, and so may miss a rare topic.
func InboxTopics(ctx context.Context, s *store.Store) ([]string, error) {
	return store.Collect(ctx, s, queries.Named("inbox_topics"), store.Single[string], inboxstore.TopicSample)
}

// DurabilitySetting is a setting that decides whether a commit outlives a crash.
type DurabilitySetting struct {
	Name, Value string
	Durable     bool
}

// ReadDurability reads those settings as our connections have them.
func ReadDurability(ctx context.Context, s *store.Store) ([]DurabilitySetting, error) {
	return store.Collect(ctx, s, queries.Named("read_durability"), func(d *DurabilitySetting) []any { return []any{&d.Name, &d.Value, &d.Durable} })
}
