package doctor

import (
	"context"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/store"
)

// Store is what the doctor needs of the database.
type Store interface {
	admin.WarningReader
	admin.ConsumerReader
	Description() string
	ReadDurability(ctx context.Context) ([]store.DurabilitySetting, error)
	ReadOpenGrants(ctx context.Context) ([]store.OpenGrant, error)
	CheckSchema(ctx context.Context) error
	CheckPrimary(ctx context.Context) error
	OutboxTopics(ctx context.Context) ([]store.OutboxTopic, error)
	InboxTopics(ctx context.Context) ([]string, error)
	Close() error
}
