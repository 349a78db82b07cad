package warningstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// WarningKind is a condition that an operator should know of. The values are public.
type WarningKind string

// The first two tell of the past, and stay until they are acknowledged. The others expire.
const (
	RecordsDropped    WarningKind = "records_dropped"
	TopicReplaced     WarningKind = "topic_replaced"
	SharedGroup       WarningKind = "shared_group"
	OffsetsMoved      WarningKind = "offsets_moved"
	TopicCompacted    WarningKind = "topic_compacted"
	SharedSchema      WarningKind = "shared_schema"
	Stalled           WarningKind = "stalled"
	BrokerUnreachable WarningKind = "broker_unreachable"
	HookOwed          WarningKind = "hook_owed"
	RunsDeferred      WarningKind = "runs_deferred"
	RunsFailing       WarningKind = "runs_failing"
)

const (
	// WarningRefresh is how often a condition that lasts must be raised again.
	WarningRefresh  = 30 * time.Second
	warningLifetime = 3 * WarningRefresh
)

// Warning is one condition. The fields that do not apply to its kind are zero.
type Warning struct {
	Kind WarningKind
	inboxstore.Subscription
	OtherService, Loop string
	Records            int64
	Cause              string
	SeenAt             time.Time
}

func (w *Warning) columns() []any {
	return []any{&w.Kind, &w.Consumer, &w.Topic, &w.OtherService, &w.Loop, &w.Records, &w.Cause, store.TimeColumn(&w.SeenAt)}
}

func (w Warning) key(s *store.Store) []any {
	return []any{string(w.Kind), w.Consumer, w.Topic, s.Storable(w.OtherService), w.Loop}
}

func (w Warning) row(s *store.Store) []any {
	expires := w.Kind != RecordsDropped && w.Kind != TopicReplaced
	return append(w.key(s), w.Records, s.Storable(w.Cause), expires, warningLifetime.Seconds())
}

// RaiseWarning records a condition, or that it still holds.
func RaiseWarning(ctx context.Context, s *store.Store, w Warning) error {
	_, err := s.Write(ctx, queries.Named("raise_warning"), w.row(s)...)
	return err
}

// RaiseIn is RaiseWarning as part of tx.
func RaiseIn(ctx context.Context, tx *store.Tx, w Warning) error {
	_, err := tx.Exec(ctx, queries.Named("raise_warning"), w.row(tx.Store())...)
	return err
}

// ClearWarning removes a condition that has ended, without waiting for it to expire.
func ClearWarning(ctx context.Context, s *store.Store, w Warning) error {
	_, err := s.Write(ctx, queries.Named("clear_warning"), w.key(s)...)
	return err
}

// Warnings lists the conditions that hold, as the named service sees them.
func Warnings(ctx context.Context, s *store.Store, service string) ([]Warning, error) {
	return store.Collect(ctx, s, queries.Named("list_warnings"), (*Warning).columns, service, warningLifetime.Seconds())
}

// AcknowledgeWarnings removes and returns those that do not expire. An empty field of sub matches all.
func AcknowledgeWarnings(ctx context.Context, s *store.Store, sub inboxstore.Subscription) ([]Warning, error) {
	return store.WriteAndCollect(ctx, s.Pool, queries.Named("acknowledge_warnings"), (*Warning).columns, sub.Consumer, sub.Topic)
}

// NoteService records that the named service uses this schema now.
func NoteService(ctx context.Context, s *store.Store, name string) error {
	_, err := s.Write(ctx, queries.Named("note_service"), name)
	return err
}
