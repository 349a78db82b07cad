package admin

import (
	"context"

	"github.com/millrace/millrace/internal/store"
)

// Store is what operators and the monitor need of the database.
type Store interface {
	outboxStore
	delayedStore
	parkedStore
	runStore
	searchStore
	eraseStore
	statusStore
	warningStore
	consumerStore
	healthStore
	Nudge(ctx context.Context, work store.Work)
}

// outboxStore shows and mends outgoing events.
type outboxStore interface {
	ListOutbox(ctx context.Context, state string, f store.Filter) ([]store.OutboxEntry, error)
	OutboxTopics(ctx context.Context) ([]store.OutboxTopic, error)
	OutboxContent(ctx context.Context, seq int64) (store.Content, error)
	RetryOutbox(ctx context.Context, seqs []int64) (int64, error)
	RetryAllOutbox(ctx context.Context, topic string) (int64, error)
	SkipOutbox(ctx context.Context, seqs []int64) error
	CountReplay(ctx context.Context, r store.Replay) (int64, error)
	Replay(ctx context.Context, r store.Replay) (int64, error)
}

// parkedStore shows and mends parked events.
type parkedStore interface {
	ListParked(ctx context.Context, state string, f store.Filter) ([]store.ParkedEntry, error)
	KnownSubscriptions(ctx context.Context) ([]store.Subscription, error)
	ParkedContent(ctx context.Context, seq int64) (store.Content, error)
	RetryParked(ctx context.Context, seqs []int64) (int64, error)
	RetryAllParked(ctx context.Context, sub store.Subscription) (int64, error)
	SkipParked(ctx context.Context, entries []store.ParkedEntry) error
}

// runStore shows and mends runs.
type runStore interface {
	ListRuns(ctx context.Context, state string, f store.Filter) ([]store.RunEntry, error)
	FindRun(ctx context.Context, id string) (store.RunEntry, bool, error)
	RunContent(ctx context.Context, seq int64) (store.RunContent, error)
	RetryRuns(ctx context.Context, seqs []int64) error
	RetryFailedRuns(ctx context.Context, seqs []int64) (int64, error)
	CancelRuns(ctx context.Context, seqs []int64) error
}

// statusStore sums up the work that is waiting.
type statusStore interface {
	ReadCounts(ctx context.Context) (store.Counts, error)
	ReadAlarms(ctx context.Context) (store.Alarms, error)
	Schedules(ctx context.Context) ([]store.Schedule, error)
}

// WarningReader is all that ReadWarnings needs.
type WarningReader interface {
	Warnings(ctx context.Context, service string) ([]store.Warning, error)
}

// warningStore keeps the warnings, and the heartbeats from which some follow.
type warningStore interface {
	WarningReader
	RaiseWarning(ctx context.Context, w store.Warning) error
	ClearWarning(ctx context.Context, w store.Warning) error
	AcknowledgeWarnings(ctx context.Context, sub store.Subscription) ([]store.Warning, error)
	NoteService(ctx context.Context, name string) error
}

// healthStore says whether the service can work.
type healthStore interface {
	SchemaKnown() bool
	CheckSchema(ctx context.Context) error
	CheckPrimary(ctx context.Context) error
}
