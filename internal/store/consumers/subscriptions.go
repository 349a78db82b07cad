package consumerstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// HeartbeatLifetime is how long a replica's word, or a measure of lag, is believed.
const HeartbeatLifetime = 15 * time.Second

// ReplicaState is what one process does with a subscription.
type ReplicaState string

// A replica is waiting while it should consume and cannot, and joining while nothing says so yet.
const (
	ReplicaConsuming ReplicaState = "consuming"
	ReplicaWaiting   ReplicaState = "waiting"
	ReplicaJoining   ReplicaState = "joining"
	ReplicaPaused    ReplicaState = "paused"
)

// Heartbeat is what one process says of a subscription.
type Heartbeat struct {
	inboxstore.Subscription
	Group, Replica string
	AllowsGaps     bool
	State          ReplicaState
	NewError       string // empty if there was none since the last heartbeat
	// Failing says that its last error holds, and CutOff that it reaches no broker.
	Failing, CutOff bool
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

// Measure is one subscription's lag.
type Measure struct {
	inboxstore.Subscription
	Lag
}

// Standing is all that is known of a subscription.
type Standing struct {
	inboxstore.Subscription
	Lag
	Group, UnfinishedReset, LastError              string
	PausedAt, MeasuredAt, LastErrorAt, SeenAt, Now time.Time
	AllowsGaps                                     bool
	// Replicas counts those with a fresh heartbeat. The others are among them.
	Replicas, Consuming, Joining, Stopped, Failing, CutOff int
	// ParkedError is that of the last tried of the events that failed and are still parked.
	ParkedError string
}

// noteHeartbeats records subscriptions, and one replica of each.
func noteHeartbeats(ctx context.Context, s *store.Store, beats []Heartbeat) (none struct{}, err error) {
	for i := range beats {
		beats[i].NewError = s.Storable(beats[i].NewError)
	}
	told := store.List(beats)
	if _, err = s.Write(ctx, queries.Named("note_subscriptions"), told); err == nil {
		_, err = s.Write(ctx, queries.Named("note_replicas"), told)
	}
	return none, err
}

// Pulse is a replica's last heartbeat.
type Pulse struct {
	State ReplicaState
	Age   time.Duration
}

// Pulses has one for each replica of a subscription that has not said farewell.
func Pulses(ctx context.Context, s *store.Store, sub inboxstore.Subscription) (pulses []Pulse, err error) {
	var seen, now time.Time
	err = store.Each(ctx, s, queries.Named("list_heartbeats"), func(state *ReplicaState) []any {
		return []any{state, store.TimeColumn(&seen), store.TimeColumn(&now)}
	}, func(state *ReplicaState) { pulses = append(pulses, Pulse{State: *state, Age: now.Sub(seen).Abs()}) }, sub.Consumer, sub.Topic)
	return pulses, err
}

// ForgetReplica removes a replica's heartbeat, and those that have long expired.
func ForgetReplica(ctx context.Context, s *store.Store, sub inboxstore.Subscription, replica string) error {
	_, err := s.Write(ctx, queries.Named("forget_replicas"), sub.Consumer, sub.Topic, replica, HeartbeatLifetime.Seconds())
	return err
}

func noteMeasures(ctx context.Context, s *store.Store, measures []Measure) (none struct{}, err error) {
	type row struct {
		Measure
		OldestAt string `json:",omitempty"` // as the columns have it
	}
	rows := make([]row, len(measures))
	for i, m := range measures {
		if rows[i].Measure = m; !m.OldestAt.IsZero() {
			rows[i].OldestAt = store.TimeArg(m.OldestAt).String
		}
	}
	_, err = s.Write(ctx, queries.Named("note_lags"), store.List(rows))
	return none, err
}

// ReadOrders has no pause for a subscription that is not recorded.
func ReadOrders(ctx context.Context, s *store.Store, sub inboxstore.Subscription) (Orders, error) {
	all, err := ordersOf(ctx, s, []inboxstore.Subscription{sub})
	return all[sub], err
}

func ordersOf(ctx context.Context, s *store.Store, subs []inboxstore.Subscription) (map[inboxstore.Subscription]Orders, error) {
	var (
		of            inboxstore.Subscription
		measured, now time.Time
	)
	all := map[inboxstore.Subscription]Orders{}
	return all, store.Each(ctx, s, queries.Named("read_orders"), func(paused *bool) []any {
		return []any{&of.Consumer, &of.Topic, paused, store.TimeColumn(&measured), store.TimeColumn(&now)}
	}, func(paused *bool) {
		all[of] = Orders{Paused: *paused, SinceMeasure: now.Sub(measured).Abs()}
		measured = time.Time{} // a null leaves it as it is
	}, store.List(subs))
}

// Standings lists the subscriptions by name.
func Standings(ctx context.Context, s *store.Store) ([]Standing, error) {
	return store.Collect(ctx, s, queries.Named("list_subscriptions"), func(r *Standing) []any {
		return []any{
			&r.Consumer, &r.Topic, &r.Group, store.TimeColumn(&r.PausedAt), &r.UnfinishedReset, &r.Records, store.TimeColumn(&r.OldestAt),
			&r.NeverWritten, store.TimeColumn(&r.MeasuredAt), &r.LastError, store.TimeColumn(&r.LastErrorAt), store.TimeColumn(&r.SeenAt),
			store.TimeColumn(&r.Now), &r.AllowsGaps, &r.Replicas, &r.Consuming, &r.Joining, &r.Stopped, &r.Failing, &r.CutOff, &r.ParkedError,
		}
	}, HeartbeatLifetime.Seconds())
}
