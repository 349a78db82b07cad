package forwarder

import (
	"slices"
	"time"

	"github.com/millrace/millrace/internal/config"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/wait"
)

// retryGrain lets rows that fall due close together share a round.
const retryGrain = 2 * time.Millisecond

// planner holds all of a forwarder's state, and decides what to do next. It does no I/O and reads no clock.
type planner struct {
	poll     time.Duration
	outage   wait.Backoff // paces the attempts to reach a server that is down
	load     load
	scan     scan
	shortcut shortcut
	link     link
	topics   topicTrouble

	woken, stopping bool
	roundAt         time.Time
	gap             time.Duration // from the start of one round to that of the next. Benchmarks: latency and light-latency
	retries         []time.Time   // when failed rows fall due, in order

	unsettled []outcome
	settling  bool
	settleAt  time.Time

	now, wakeAt time.Time // of the plan being made
}

// plan is what to start now. Each part is reported back to the planner when it has ended.
type plan struct {
	probe  bool
	settle *settlement
	// scan and lanes are claims of up to bytes, and look asks for the lanes of the newest rows.
	scan, look bool
	lanes      outboxstore.LastSent
	bytes      int
	// wakeAt is when to plan again if nothing happens first. Zero means never.
	wakeAt   time.Time
	finished bool
}

func newPlanner(cfg config.Forwarder) *planner {
	return &planner{
		poll: cfg.Poll, outage: outageBackoff(cfg), load: load{slow: SendTimeout(cfg.Lease) / 4, window: firstWindow},
		shortcut: shortcut{due: map[int64]bool{}, lastSent: outboxstore.LastSent{}}, topics: topicTrouble{backoff: wait.Backoff(cfg.Backoff)},
	}
}

func outageBackoff(cfg config.Forwarder) wait.Backoff {
	return wait.Backoff(cfg.Backoff).Capped(2 * time.Second)
}

func (p *planner) plan(now time.Time) (next plan) {
	p.now, p.wakeAt = now, time.Time{}
	next.probe, next.settle = p.planProbe(), p.planSettling()
	if p.stopping {
		next.finished = p.load.chains == 0 && !p.scan.busy && !p.shortcut.busy && !p.link.busy
	} else if next.bytes = p.load.room(); next.bytes > 0 && p.link.up {
		p.beginRound()
		next.scan = p.planScan()
		next.look, next.lanes = p.shortcut.plan()
	}
	next.wakeAt = p.wakeAt
	return next
}

// reached reports whether at has come. If not, there will be another plan then.
func (p *planner) reached(at time.Time) bool {
	if !at.After(p.now) {
		return true
	} else if p.wakeAt.IsZero() || at.Before(p.wakeAt) {
		p.wakeAt = at
	}
	return false
}

func (p *planner) beginRound() {
	for len(p.retries) > 0 && p.reached(p.retries[0]) {
		p.woken, p.retries = true, p.retries[1:]
	}
	if (p.woken || p.reached(p.roundAt.Add(p.poll))) && p.reached(p.roundAt.Add(p.gap)) {
		p.woken, p.roundAt, p.scan.due, p.shortcut.wanted = false, p.now, true, p.scan.slow
		p.reached(p.now.Add(p.poll))
	}
}

// planSettling takes all the outcomes that wait. Those of live traffic are gathered as its commits are.
func (p *planner) planSettling() *settlement {
	if p.settling || len(p.unsettled) == 0 {
		return nil
	}
	live := len(p.unsettled[0].chain.Rows) == 1 && len(p.unsettled) < claimChains/4
	if live && !p.reached(p.settleAt.Add(p.gap)) {
		return nil
	}
	due := p.topics.decide(p.unsettled, p.now)
	p.unsettled, p.settling, p.settleAt = nil, true, p.now
	return due
}

// settled says that these aggregates are free again, and may have more.
func (p *planner) settled(done *settlement, now time.Time) {
	p.settling, p.woken = false, true
	for _, o := range done.outcomes {
		p.load.remove(o, now)
		if p.scan.slow && o.sent > 0 {
			p.shortcut.sent(o.chain.Lane, &o.chain.Rows[o.sent-1])
		}
	}
	for _, failure := range done.failed {
		if failure.Wait >= p.poll { // the poll serves it as well
			continue
		}
		at := now.Add(failure.Wait.Truncate(retryGrain) + retryGrain)
		if i, known := slices.BinarySearchFunc(p.retries, at, time.Time.Compare); !known {
			p.retries = slices.Insert(p.retries, i, at)
		}
	}
}

// claimed takes note of either kind of claim.
func (p *planner) claimed(chains []outboxstore.Chain, err error) (rows int) {
	if err != nil { // the database may come back with an older state
		clear(p.shortcut.lastSent)
	}
	for _, chain := range chains {
		p.load.change(chain, 1)
		rows += len(chain.Rows)
	}
	if rows > 0 {
		p.gap = wait.Gather(rows)
	} else { // commits to a blocked aggregate must not keep the forwarder looking without a pause
		p.gap = max(p.gap, time.Millisecond)
	}
	return rows
}

func (p *planner) looked(lanes []int64, newest int64, err error) {
	p.claimed(nil, err)
	p.shortcut.looked(lanes, newest)
}

func (p *planner) claimedLanes(chains []outboxstore.Chain, err error) {
	p.claimed(chains, err)
	p.shortcut.busy = false
}
