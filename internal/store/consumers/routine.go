package consumerstore

import (
	"context"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/wait"
)

// Routine has what every subscription asks or tells even while it is idle. One statement serves all those of a client.
type Routine struct {
	Orders     *wait.Joint[inboxstore.Subscription, map[inboxstore.Subscription]Orders]
	Positions  *wait.Joint[inboxstore.Subscription, map[inboxstore.Subscription]map[int32]Position]
	Queues     *wait.Joint[inboxstore.Subscription, map[inboxstore.Subscription]bool]
	Identity   *wait.Joint[struct{}, string]
	Heartbeats *wait.Joint[Heartbeat, struct{}]
	Measures   *wait.Joint[Measure, struct{}]
}

// NewRoutine returns one for a client.
func NewRoutine(s *store.Store) Routine {
	return Routine{
		Orders: jointly(s, ordersOf), Positions: jointly(s, positionsOf), Queues: jointly(s, inboxstore.WithQueues),
		Identity:   wait.NewJoint(func(ctx context.Context, _ []struct{}) (string, error) { return Identity(ctx, s) }),
		Heartbeats: jointly(s, noteHeartbeats), Measures: jointly(s, noteMeasures),
	}
}

func jointly[In, Out any](s *store.Store, statement func(context.Context, *store.Store, []In) (Out, error)) *wait.Joint[In, Out] {
	return wait.NewJoint(func(ctx context.Context, all []In) (Out, error) { return statement(ctx, s, all) })
}
