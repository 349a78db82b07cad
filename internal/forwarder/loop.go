package forwarder

import (
	"context"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// mostChains can be in flight, when a lap and the shortcut both take the last room.
const mostChains = (claimsInFlight + 1) * claimChains

// loop is the one goroutine that touches the planner. It starts what a plan says in other
// goroutines, and applies their reports.
type loop struct {
	*Forwarder
	planner  *planner
	stop     context.Context
	messages chan *message.Message
	outcomes chan outcome
	reports  chan func(now time.Time)
}

// run closes messages after stop, once every lease is settled.
func (l *loop) run() {
	defer close(l.messages)
	// A claim that shutdown cut in half would leave leases that nobody frees. A database that is
	// down is waited for no longer than they would last.
	claiming, cancel := wait.Outlive(l.stop, SendTimeout(l.Config.Lease))
	defer cancel()
	settling, cancel := wait.Outlive(l.stop, l.Config.Lease)
	defer cancel()
	alarm, stopped := time.NewTimer(0), l.stop.Done()
	defer alarm.Stop()
	for {
		next := l.planner.plan(time.Now())
		if next.finished {
			return
		}
		l.startClaims(claiming, next)
		if next.settle != nil {
			go func() {
				l.settle(settling, next.settle)
				l.reports <- func(now time.Time) { l.planner.settled(next.settle, now) }
			}()
		}
		if next.probe {
			go l.probe()
		}
		if alarm.Stop(); !next.wakeAt.IsZero() {
			alarm.Reset(time.Until(next.wakeAt))
		}
		select {
		case <-alarm.C:
		case <-l.Wake:
			l.planner.woken = true
		case <-stopped:
			l.planner.stopping, stopped = true, nil
		case report := <-l.reports:
			report(time.Now())
		case o := <-l.outcomes:
			for l.planner.ended(o); len(l.outcomes) > 0; {
				l.planner.ended(<-l.outcomes)
			}
		}
	}
}

func (l *loop) startClaims(ctx context.Context, next plan) {
	p := l.planner
	cursor, newest, began := p.lap.cursor, p.shortcut.newest, p.now
	request := outboxstore.ClaimRequest{Chains: claimChains, Rows: claimRows, Bytes: next.bytes, MaxPayload: l.MaxMessageBytes, Lease: l.Config.Lease}
	if next.lap {
		go l.ask(ctx, func(ctx context.Context) (func(time.Time), []outboxstore.Chain, error) {
			chains, cursor, err := outboxstore.Claim(ctx, l.Store, request, cursor)
			return func(now time.Time) { p.lapped(chains, cursor, err, now) }, chains, err
		})
	}
	if next.look {
		go l.ask(ctx, func(ctx context.Context) (func(time.Time), []outboxstore.Chain, error) {
			lanes, newest, err := outboxstore.RecentLanes(ctx, l.Store, newest)
			return func(time.Time) { p.looked(lanes, newest, err) }, nil, err
		})
	}
	if next.lanes != nil {
		go l.ask(ctx, func(ctx context.Context) (func(time.Time), []outboxstore.Chain, error) {
			chains, err := outboxstore.ClaimLanes(ctx, l.Store, request, next.lanes)
			return func(now time.Time) { p.claimedLanes(chains, err, now.Sub(began)) }, chains, err
		})
	}
}

// ask reports to the planner before it starts the chains, whose outcomes then cannot come first.
func (l *loop) ask(ctx context.Context, query func(context.Context) (report func(time.Time), chains []outboxstore.Chain, err error)) {
	ctx, cancel := context.WithTimeout(ctx, l.Config.Lease)
	defer cancel()
	report, chains, err := query(ctx)
	if err != nil {
		l.Telemetry.Quiet.Warn("cannot claim events; trying again", "error", telemetry.ErrorText(err))
	}
	l.reports <- report
	for _, chain := range chains {
		l.messages <- wrap(l.stop, &outcome{chain: chain, err: errUnsent})
	}
}

func (l *loop) probe() {
	err := l.Destination.Probe(l.stop)
	l.reports <- func(now time.Time) {
		switch {
		case l.stop.Err() != nil:
		case err != nil:
			l.Telemetry.Metrics.Paused.Set(1)
			l.Telemetry.Quiet.Warn("cannot reach the broker; events wait in the outbox", "error", telemetry.ErrorText(err))
		case l.planner.link.failures > 0:
			l.Telemetry.Metrics.Paused.Set(0)
			l.Telemetry.Log.Info("the broker is back; forwarding resumes")
		}
		l.planner.probed(err == nil, now)
	}
}
