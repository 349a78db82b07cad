package runs

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// Store is what the engine needs of the database.
type Store interface {
	queueStore
	claimStore
	hookStore
	scheduleStore
}

// queueStore hands out runs, and takes them back.
type queueStore interface {
	NextRuns(ctx context.Context, kinds []string) (map[string]store.NextRun, error)
	ClaimRuns(ctx context.Context, kind string, limit, crashes int, lease time.Duration) ([]store.Run, error)
	EndRun(ctx context.Context, l store.RunLease, end store.RunEnd) error
	Prune(ctx context.Context, rows store.Retained, keep time.Duration, t *telemetry.Telemetry)
}

// claimStore serves a run that a worker holds.
type claimStore interface {
	Transact(ctx context.Context, opts store.TxOptions, fn func(*store.Tx) error) error
	RenewRun(ctx context.Context, l store.RunLease) (cancelled bool, err error)
	SaveCheckpoint(ctx context.Context, l store.RunLease, checkpoint string) error
	IsOutage(err error) bool
}

// hookStore hands out the failure hooks that are owed.
type hookStore interface {
	ClaimHook(ctx context.Context, kind string, hold func(tries int) time.Duration) (store.OwedHook, bool, error)
	FailHook(ctx context.Context, owed store.OwedHook, cause string, wait time.Duration) error
}

// scheduleStore keeps the schedules and their next ticks.
type scheduleStore interface {
	Now(ctx context.Context) (time.Time, error)
	Schedules(ctx context.Context) ([]store.Schedule, error)
	DeclareSchedule(ctx context.Context, name, spec string, next time.Time, backFor time.Duration) error
	BackSchedule(ctx context.Context, seen store.Schedule, backFor time.Duration) error
	Tick(ctx context.Context, seen store.Schedule, next time.Time, run *store.NewRun) error
}
