package store

import "context"

// topicSample bounds each of the reads that look for topics.
const topicSample = 20_000

// OutboxTopic is a topic that events were published to.
type OutboxTopic struct {
	Name       string
	HasPending bool
}

// OutboxTopics costs the same with any number of rows, and so may miss a rare topic of keyless events.
func (s *Store) OutboxTopics(ctx context.Context) ([]OutboxTopic, error) {
	return collect(ctx, s, s.db, "outbox_topics", func(t *OutboxTopic) []any { return []any{&t.Name, &t.HasPending} }, topicSample)
}

// InboxTopics costs the same with any number of rows, and so may miss a rare topic.
func (s *Store) InboxTopics(ctx context.Context) ([]string, error) {
	return collect(ctx, s, s.db, "inbox_topics", single[string], topicSample)
}

// DurabilitySetting is a setting that decides whether a commit outlives a crash.
type DurabilitySetting struct {
	Name, Value string
	Durable     bool
}

// ReadDurability reads those settings as our connections have them.
func (s *Store) ReadDurability(ctx context.Context) ([]DurabilitySetting, error) {
	return collect(ctx, s, s.db, "read_durability", func(d *DurabilitySetting) []any { return []any{&d.Name, &d.Value, &d.Durable} })
}
