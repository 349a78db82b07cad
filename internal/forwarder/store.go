package forwarder

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// Store is what the forwarder needs of the database.
type Store interface {
	claimStore
	settleStore
	slotStore
	reachStore
	MoveDueInParts(ctx context.Context, afterCommit func()) (moved int, next time.Duration, err error)
	Prune(ctx context.Context, rows store.Retained, keep time.Duration, t *telemetry.Telemetry)
}

// claimStore leases pending events.
type claimStore interface {
	Claim(ctx context.Context, req store.ClaimRequest, from store.Cursor) ([]store.Chain, store.Cursor, error)
	RecentLanes(ctx context.Context, seen int64) (lanes []int64, newest int64, err error)
	ClaimLanes(ctx context.Context, req store.ClaimRequest, lanes store.LastSent) ([]store.Chain, error)
}

// settleStore records what became of them.
type settleStore interface {
	MarkSent(ctx context.Context, seqs []int64) error
	DeleteSent(ctx context.Context, seqs []int64) error
	MarkFailed(ctx context.Context, failures []store.Failure) error
	Release(ctx context.Context, heads []int64, token int64) error
	WakeTopic(ctx context.Context, topic string) error
}

// slotStore tells which events Debezium has read.
type slotStore interface {
	LoggedRows(ctx context.Context, limit int) (store.LoggedRows, error)
	SlotPosition(ctx context.Context, slot string) (int64, error)
}

// reachStore is where a broker that cannot be reached is reported.
type reachStore interface {
	ReadAlarms(ctx context.Context) (store.Alarms, error)
	Warnings(ctx context.Context, service string) ([]store.Warning, error)
	RaiseWarning(ctx context.Context, w store.Warning) error
	ClearWarning(ctx context.Context, w store.Warning) error
}
