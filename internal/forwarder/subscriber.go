package forwarder

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// mostChains can be in flight, when a scan and the shortcut both take the last room.
const mostChains = (claimsInFlight + 1) * claimChains

// outboxTopic is what Watermill's forwarder subscribes to. Each envelope names the topic that it is for.
const outboxTopic = "millrace_outbox"

// subscriber is the outbox as a message.Subscriber, for one subscription. A message is a run of one aggregate's
// events in the envelope of Watermill's forwarder. An ack marks the run as sent, and a nack backs it off.
//
// Its loop is the one goroutine that touches the planner. It starts what a plan says in other
// goroutines, and applies their reports.
type subscriber struct {
	*Forwarder
	codec    codec
	buffers  sync.Pool // of *bytes.Buffer, each for one envelope at a time
	planner  *planner
	placer   *placer
	claims   *telemetry.Loop
	messages chan *message.Message
	outcomes chan outcome
	reports  chan func(now time.Time)

	stop        context.Context // the subscription's
	unsubscribe context.CancelFunc
	running     sync.WaitGroup
}

func newSubscriber(f *Forwarder, codec codec, placer *placer) *subscriber {
	return &subscriber{
		Forwarder: f, codec: codec, placer: placer, planner: newPlanner(f.Config), unsubscribe: func() {},
		buffers:  sync.Pool{New: func() any { return new(bytes.Buffer) }},
		claims:   f.Telemetry.Loop("claiming events", "cannot claim events; trying again"),
		messages: make(chan *message.Message, claimChains), outcomes: make(chan outcome, mostChains), reports: make(chan func(time.Time)),
	}
}

// Subscribe returns a channel that closes after ctx has ended, once every message has its ack or nack.
func (s *subscriber) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	s.stop, s.unsubscribe = context.WithCancel(ctx)
	s.running.Go(s.loop)
	return s.messages, nil
}

// Close ends the subscription, and waits for its channel to close.
func (s *subscriber) Close() error {
	s.unsubscribe()
	s.running.Wait()
	return nil
}

func (s *subscriber) loop() {
	defer close(s.messages)
	defer s.claims.Clear()
	// A claim that shutdown cut in half would leave leases that nobody frees. A database that is
	// down is waited for no longer than they would last.
	claiming, cancel := wait.Outlive(s.stop, SendTimeout(s.Config.Lease))
	defer cancel()
	settling, cancel := wait.Outlive(s.stop, s.Config.Lease)
	defer cancel()
	alarm, stopped := time.NewTimer(0), s.stop.Done()
	defer alarm.Stop()
	for {
		next := s.planner.plan(time.Now())
		if next.finished {
			return
		}
		s.startClaims(claiming, next)
		if next.settle != nil {
			go func() {
				s.settle(settling, next.settle)
				s.reports <- func(now time.Time) { s.planner.settled(next.settle, now) }
			}()
		}
		if next.probe {
			go s.probe()
		}
		if alarm.Stop(); !next.wakeAt.IsZero() {
			alarm.Reset(time.Until(next.wakeAt))
		}
		select {
		case <-alarm.C:
		case <-s.Wake:
			s.planner.woken = true
		case <-stopped:
			s.planner.stopping, stopped = true, nil
		case report := <-s.reports:
			report(time.Now())
		case o := <-s.outcomes:
			for s.planner.ended(o); len(s.outcomes) > 0; {
				s.planner.ended(<-s.outcomes)
			}
		}
	}
}

func (s *subscriber) startClaims(ctx context.Context, next plan) {
	p := s.planner
	cursor, newest := p.scan.cursor, p.shortcut.newest
	request := outboxstore.ClaimRequest{Chains: claimChains, Rows: claimRows, Bytes: next.bytes, MaxPayload: s.MaxMessageBytes, Lease: s.Config.Lease}
	if next.scan {
		go s.ask(ctx, func(ctx context.Context) (func(time.Time), []outboxstore.Chain, error) {
			chains, cursor, err := outboxstore.Claim(ctx, s.Store, request, cursor)
			return func(now time.Time) { p.scanned(chains, cursor, err, now) }, chains, err
		})
	}
	if next.look {
		go s.ask(ctx, func(ctx context.Context) (func(time.Time), []outboxstore.Chain, error) {
			lanes, newest, err := outboxstore.RecentLanes(ctx, s.Store, newest)
			return func(time.Time) { p.looked(lanes, newest, err) }, nil, err
		})
	}
	if next.lanes != nil {
		go s.ask(ctx, func(ctx context.Context) (func(time.Time), []outboxstore.Chain, error) {
			chains, err := outboxstore.ClaimLanes(ctx, s.Store, request, next.lanes)
			return func(time.Time) { p.claimedLanes(chains, err) }, chains, err
		})
	}
}

// ask reports to the planner before it starts the chains, whose outcomes then cannot come first.
func (s *subscriber) ask(ctx context.Context, query func(context.Context) (report func(time.Time), chains []outboxstore.Chain, err error)) {
	bounded, cancel := context.WithTimeout(ctx, s.Config.Lease)
	defer cancel()
	report, chains, err := query(bounded)
	s.claims.Report(ctx, err)
	if left, ok := errors.AsType[*outboxstore.LeasedError](err); ok {
		s.giveBack(ctx, left)
	}
	s.reports <- report
	if len(chains) > 0 {
		go s.deliver(chains)
	}
}

// giveBack frees the leases of a claim that failed. It tries for as long as they would last.
func (s *subscriber) giveBack(ctx context.Context, left *outboxstore.LeasedError) {
	ctx, cancel := context.WithTimeout(ctx, s.Config.Lease)
	defer cancel()
	s.write(ctx, func(ctx context.Context) error { return outboxstore.Release(ctx, s.Store, left.Heads, left.Token) })
}

func (s *subscriber) probe() {
	err := s.Destination.Probe(s.stop)
	s.reports <- func(now time.Time) {
		switch {
		case s.stop.Err() != nil:
		case err != nil:
			s.Telemetry.Metrics.Paused.Set(1)
			s.Telemetry.Quiet.Warn("cannot reach the broker; events wait in the outbox", "error", telemetry.ErrorText(err))
		case s.planner.link.failures > 0:
			s.Telemetry.Metrics.Paused.Set(0)
			s.Telemetry.Log.Info("the broker is back; forwarding resumes")
		}
		s.planner.probed(err == nil, now)
	}
}
