package control

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// lookEvery bounds how long a pause goes unseen.
	lookEvery = 2 * time.Second
	// tellEvery is a little under two looks. It is the pace of heartbeats and of measures.
	tellEvery = 3 * time.Second
	// storeTimeout bounds a look, which on SQLite may wait behind handlers.
	storeTimeout = 30 * time.Second
	// farewellTimeout keeps a dead database from delaying a shutdown. The heartbeat expires anyway.
	farewellTimeout = time.Second
)

// keeper is what one call of Keep has told the database.
type keeper struct {
	*Member
	measureDue wait.Signal
	toldState  consumerstore.ReplicaState
	toldAt     time.Time
}

// Keep follows operators' orders and writes the heartbeat, until ctx ends. While the database is
// away, the last order holds.
func (m *Member) Keep(ctx context.Context) {
	k := keeper{Member: m, measureDue: wait.NewSignal()}
	var measuring sync.WaitGroup
	defer measuring.Wait()
	if m.Gauge != nil {
		measuring.Go(func() { k.measure(ctx) })
	}
	defer k.farewell(ctx)
	loop := m.Telemetry.Loop(messaging.LoopName("heartbeat", m.Subscription), "cannot record a consumer's state; trying again", "consumer", m.Consumer, "topic", m.Topic)
	loop.Repeat(ctx, m.changed, func() (time.Duration, error) {
		if err := k.look(ctx); err != nil {
			return messaging.ConsumeBackoff(loop.Failures() + 1), err
		}
		return m.Routine.Orders.UntilBeat(lookEvery), nil
	})
}

func (k *keeper) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	orders, err := k.readOrders(ctx)
	if err != nil {
		return err
	}
	k.obey(orders.Paused)
	if k.toldAt.IsZero() { // a process that always crashes never says farewell
		if err := consumerstore.ForgetReplica(ctx, k.Store, k.Subscription, k.replica); err != nil {
			return err
		}
	}
	if h, told := k.heartbeat(); h.State != k.toldState || h.NewError != "" || time.Since(k.toldAt) > tellEvery {
		writing, cancel := wait.Outlive(ctx, farewellTimeout) // or it could be written, with others', after the farewell
		defer cancel()
		if _, err := k.Routine.Heartbeats.Do(writing, h); err != nil {
			return err
		}
		k.toldState, k.toldAt = h.State, time.Now()
		told()
	}
	if orders.SinceMeasure > tellEvery || orders.SinceMeasure == 0 { // so replicas mostly take turns
		k.measureDue.Raise()
	} else {
		k.measured(nil, nil)
	}
	return nil
}

// readOrders first asks alone, so that a name which the database cannot hold spoils no statement that others share.
func (k *keeper) readOrders(ctx context.Context) (consumerstore.Orders, error) {
	if k.toldAt.IsZero() {
		return consumerstore.ReadOrders(ctx, k.Store, k.Subscription)
	}
	all, err := k.Routine.Orders.Do(ctx, k.Subscription)
	return all[k.Subscription], err
}

// measure has a goroutine of its own, so that a silent broker delays no heartbeat.
func (k *keeper) measure(ctx context.Context) {
	defer k.Gauge.Close()
	for {
		select {
		case <-ctx.Done():
			return
		case <-k.measureDue:
		}
		lag, err := k.Gauge.Measure(ctx)
		if err == nil {
			bounded, cancel := context.WithTimeout(ctx, storeTimeout)
			_, err = k.Routine.Measures.Do(bounded, consumerstore.Measure{Subscription: k.Subscription, Lag: lag})
			cancel()
		}
		var unreachable error
		if err != nil {
			err = fmt.Errorf("cannot measure the lag: %w", err)
			unreachable = k.Gauge.Ping(ctx)
		}
		if ctx.Err() == nil {
			k.measured(err, unreachable)
		}
	}
}

// measured also ends the errors of a measure when it is a peer that has taken the next.
func (k *keeper) measured(err, unreachable error) {
	k.Report(messaging.Measuring, err)
	k.Report(messaging.Reaching, unreachable)
}

func (k *keeper) farewell(ctx context.Context) {
	k.mu.Lock()
	k.forbid() // a later Run must read its orders again
	k.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	_ = consumerstore.ForgetReplica(ctx, k.Store, k.Subscription, k.replica)
}
