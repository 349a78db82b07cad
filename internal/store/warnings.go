package store

import (
	"context"
	"time"
)

// WarningKind is a condition that an operator should know of. The values are public.
type WarningKind string

// The first two tell of the past, and stay until they are acknowledged. The others expire.
const (
	RecordsDropped    WarningKind = "records_dropped"
	TopicReplaced     WarningKind = "topic_replaced"
	SharedGroup       WarningKind = "shared_group"
	SharedSchema      WarningKind = "shared_schema"
	Stalled           WarningKind = "stalled"
	BrokerUnreachable WarningKind = "broker_unreachable"
	HookOwed          WarningKind = "hook_owed"
	RunsDeferred      WarningKind = "runs_deferred"
)

const (
	// WarningRefresh is how often a condition that lasts must be raised again.
	WarningRefresh  = 30 * time.Second
	warningLifetime = 3 * WarningRefresh
)

// Warning is one condition. The fields that do not apply to its kind are zero.
type Warning struct {
	Kind WarningKind
	Subscription
	OtherService, Loop string
	Records            int64
	Cause              string
	SeenAt             time.Time
}

func (w *Warning) columns() []any {
	return []any{&w.Kind, &w.Consumer, &w.Topic, &w.OtherService, &w.Loop, &w.Records, &w.Cause, timeColumn{&w.SeenAt}}
}

func (w Warning) key(s *Store) []any {
	return []any{string(w.Kind), w.Consumer, w.Topic, s.storable(w.OtherService), w.Loop}
}

func (w Warning) row(s *Store) []any {
	expires := w.Kind != RecordsDropped && w.Kind != TopicReplaced
	return append(w.key(s), w.Records, s.storable(w.Cause), expires, warningLifetime.Seconds())
}

// RaiseWarning records a condition, or that it still holds.
func (s *Store) RaiseWarning(ctx context.Context, w Warning) error {
	_, err := s.write(ctx, "raise_warning", w.row(s)...)
	return err
}

// ClearWarning removes a condition that has ended, without waiting for it to expire.
func (s *Store) ClearWarning(ctx context.Context, w Warning) error {
	_, err := s.write(ctx, "clear_warning", w.key(s)...)
	return err
}

// Warnings lists the conditions that hold, as the named service sees them.
func (s *Store) Warnings(ctx context.Context, service string) ([]Warning, error) {
	return collect(ctx, s, s.db, "list_warnings", (*Warning).columns, service, warningLifetime.Seconds())
}

// AcknowledgeWarnings removes and returns those that do not expire. An empty field of sub matches all.
func (s *Store) AcknowledgeWarnings(ctx context.Context, sub Subscription) ([]Warning, error) {
	return writeAndCollect(ctx, s, s.db, "acknowledge_warnings", (*Warning).columns, sub.Consumer, sub.Topic)
}

// NoteService records that the named service uses this schema now.
func (s *Store) NoteService(ctx context.Context, name string) error {
	_, err := s.write(ctx, "note_service", name)
	return err
}

// SchemaKnown reports, without asking the database, whether a check of the schema has passed.
func (s *Store) SchemaKnown() bool { return s.schemaKnown.Load() }
