package store

import (
	"context"
	"time"
)

// HeartbeatLifetime is how long a replica's word, or a measure of lag, is believed.
const HeartbeatLifetime = 15 * time.Second

// ReplicaState is what one process does with a subscription.
type ReplicaState string

// A replica is waiting while it should consume and cannot.
const (
	ReplicaConsuming ReplicaState = "consuming"
	ReplicaWaiting   ReplicaState = "waiting"
	ReplicaPaused    ReplicaState = "paused"
)

// Heartbeat is what one process says of a subscription.
type Heartbeat struct {
	Subscription
	Group, Replica string
	State          ReplicaState
	NewError       string // empty if there was none since the last heartbeat
}

// Orders is what the database tells a replica.
type Orders struct {
	Paused bool
	// SinceMeasure is the age of the measure of lag, by any replica.
	SinceMeasure time.Duration
}

// Lag is what a subscription has not yet handled.
type Lag struct {
	Records      int64
	OldestAt     time.Time // zero if there is none
	NeverWritten bool      // the topic has never held a record
}

// Standing is all that is known of a subscription.
type Standing struct {
	Subscription
	Lag
	Group, UnfinishedReset, LastError              string
	PausedAt, MeasuredAt, LastErrorAt, SeenAt, Now time.Time
	// Replicas counts those with a fresh heartbeat. The other two are among them.
	Replicas, Consuming, Stopped int
}

// NoteHeartbeat records a subscription and one of its replicas.
func (s *Store) NoteHeartbeat(ctx context.Context, h Heartbeat) error {
	if _, err := s.write(ctx, "note_subscription", h.Consumer, h.Topic, h.Group, s.storable(h.NewError)); err != nil {
		return err
	}
	_, err := s.write(ctx, "note_replica", h.Consumer, h.Topic, h.Replica, string(h.State))
	return err
}

// ForgetReplica removes a replica's heartbeat, and those that have long expired.
func (s *Store) ForgetReplica(ctx context.Context, sub Subscription, replica string) error {
	_, err := s.write(ctx, "forget_replicas", sub.Consumer, sub.Topic, replica, HeartbeatLifetime.Seconds())
	return err
}

// NoteLag records a measure.
func (s *Store) NoteLag(ctx context.Context, sub Subscription, lag Lag) error {
	_, err := s.write(ctx, "note_lag", sub.Consumer, sub.Topic, lag.Records, timeArg(lag.OldestAt), lag.NeverWritten)
	return err
}

// ReadOrders has no pause for a subscription that is not recorded.
func (s *Store) ReadOrders(ctx context.Context, sub Subscription) (Orders, error) {
	var measured, now time.Time
	orders, _, err := first(ctx, s, s.db, "read_orders", func(o *Orders) []any {
		return []any{&o.Paused, timeColumn{&measured}, timeColumn{&now}}
	}, sub.Consumer, sub.Topic)
	orders.SinceMeasure = now.Sub(measured).Abs()
	return orders, err
}

// Standings lists the subscriptions by name.
func (s *Store) Standings(ctx context.Context) ([]Standing, error) {
	return collect(ctx, s, s.db, "list_subscriptions", func(r *Standing) []any {
		return []any{
			&r.Consumer, &r.Topic, &r.Group, timeColumn{&r.PausedAt}, &r.UnfinishedReset, &r.Records, timeColumn{&r.OldestAt},
			&r.NeverWritten, timeColumn{&r.MeasuredAt}, &r.LastError, timeColumn{&r.LastErrorAt}, timeColumn{&r.SeenAt},
			timeColumn{&r.Now}, &r.Replicas, &r.Consuming, &r.Stopped,
		}
	}, HeartbeatLifetime.Seconds())
}
