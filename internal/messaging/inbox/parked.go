package inbox

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// queuesPerLook and queueDepth bound what is known of the parked events at a time. Their
	// payloads stay in the database until their transaction.
	queuesPerLook = 256
	queueDepth    = 100
	eventsPerLook = queuesPerLook * queueDepth
)

// Maintain works the parked events until ctx ends.
func (in *Inbox) Maintain(ctx context.Context) {
	in.forgetSalt()
	in.Slots.warnIfShort(in.holder, in.Telemetry.Log.With("consumer", in.Consumer, "topic", in.Topic))
	var loops sync.WaitGroup
	defer loops.Wait()
	workers := in.Slots.size
	if in.Config.Concurrency > 0 {
		workers = min(workers, in.Config.Concurrency)
	}
	drain := in.newParked(ctx, workers, in.Config.Batch, 0)
	drain.hungry = in.due
	if in.Config.RetryParked > 0 {
		// These have failed before, and may well hang. They get few slots and no company.
		retries := in.newParked(ctx, max(1, workers/3), 1, in.Config.RetryParked)
		retries.done = func(batch []*entry) {
			retries.lookIfHungry(batch)
			drain.hungry.Raise()
		}
		loops.Go(retries.feed)
	}
	drain.feed()
}

// parked works the queues whose heads are due, oldest first.
type parked struct {
	engine
	*Inbox
	// restedFor selects the heads that failed that long ago. With 0 it is those that were never
	// tried, or that an operator wants tried.
	restedFor time.Duration
	hungry    wait.Signal
	// foundDue is of the last look. Without it, the next begins with a question that all subscriptions share.
	foundDue bool
	// writing watches that of failures, without which no attempt is spent.
	writing *telemetry.Watch
}

func (in *Inbox) newParked(ctx context.Context, workers, batch int, restedFor time.Duration) *parked {
	p := &parked{Inbox: in, restedFor: restedFor, hungry: wait.NewSignal(), writing: in.watch()}
	p.open(ctx, in.Grace, newDispatcher(workers, batch), newFirstTries(workers*batch))
	p.work, p.done = p.retry, p.lookIfHungry
	return p
}

func (p *parked) lookIfHungry(batch []*entry) {
	progressed := func(e *entry) bool { return e.standing != inOthersHands && len(e.line.entries) == 0 }
	if p.queue.ready.Len() < p.queue.workers && slices.ContainsFunc(batch, progressed) {
		p.hungry.Raise()
	}
}

func (p *parked) feed() {
	poll := time.Second
	if interval := p.Config.RetryParked; interval > 0 {
		poll = max(min(poll, interval/2), 10*time.Millisecond)
	}
	loop := p.Telemetry.Loop(messaging.LoopName("inbox", p.Subscription), "cannot look for parked events")
	loop.Repeat(p.ctx, p.hungry, func() (time.Duration, error) {
		err := p.look()
		return p.Routine.Queues.UntilBeat(poll), err
	})
	p.keepAttempts(p.wait()...)
}

// look adds the due queues that the dispatcher lacks.
func (p *parked) look() error {
	ctx, cancel := context.WithTimeout(p.ctx, p.hold())
	defer cancel()
	if !p.foundDue {
		if queues, err := p.Routine.Queues.Do(ctx, p.Subscription); err != nil || !queues[p.Subscription] {
			return err
		}
	}
	heads, err := inboxstore.DueHeads(ctx, p.Store, p.Subscription, p.restedFor, queuesPerLook)
	p.foundDue = len(heads) > 0
	p.mu.Lock()
	heads = slices.DeleteFunc(heads, func(head inboxstore.QueueRow) bool { return p.queue.lines[head.Aggregate] != nil })
	heads = heads[:min(len(heads), max(0, 2*queuesPerLook-len(p.queue.lines)))]
	p.mu.Unlock()
	if err != nil || len(heads) == 0 {
		return err
	}
	var followers []inboxstore.QueueRow
	if p.restedFor == 0 {
		if followers, err = inboxstore.Followers(ctx, p.Store, heads, max(queueDepth, min(p.queue.batch, eventsPerLook/len(heads)))-1); err != nil {
			return err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, row := range append(heads, followers...) {
		p.queue.add(row.Aggregate, &entry{Delivery: inboxstore.Delivery{ID: row.Label}, identity: row.Identity, bytes: row.Bytes, age: row.Seq, row: row})
	}
	p.pump()
	return nil
}

// retry makes one try at a batch of parked events. An event that only queued gets its full attempts.
func (p *parked) retry(ctx context.Context, t transaction) verdict {
	batch := t.batch
	var taken []*entry
	t.parked, t.body = true, func(ctx context.Context, tx *store.Tx, apply func([]*entry) error) (err error) {
		if taken, err = p.take(ctx, tx, batch); err != nil || len(taken) == 0 {
			return err
		}
		if err := apply(taken); err != nil {
			return err
		}
		return inboxstore.Unpark(ctx, tx, rowsOf(taken), p.hold())
	}
	defer func() {
		for _, e := range batch {
			e.Delivery = inboxstore.Delivery{ID: e.row.Label} // a resting entry holds no payload
		}
	}()
	for _, e := range batch {
		e.standing = inLine
	}
	r := p.safely(func() result {
		if err := p.preview(ctx, batch); err != nil || batch[0].standing == inOthersHands {
			return result{err: err, cancelled: ctx.Err() != nil}
		}
		return p.try(ctx, t)
	})
	if r.err != nil {
		return p.recordFailure(ctx, batch, r)
	}
	p.report(taken, slices.Repeat([]inboxstore.Outcome{inboxstore.Applied}, len(taken)))
	batch[0].attempts.passed()
	return verdict{done: true}
}

// preview reads a lone event for the middleware, which sees it before any transaction. One that has left
// its queue is missed here, since middleware that refuses it would hold up that queue for ever.
func (p *parked) preview(ctx context.Context, batch []*entry) error {
	if len(batch) > 1 || !p.takesMessages() {
		return nil
	}
	e := batch[0]
	ctx, cancel := context.WithTimeout(ctx, p.hold())
	defer cancel()
	d, found, err := inboxstore.ReadParked(ctx, p.Store, e.row.Seq)
	if found {
		e.Delivery = p.Headers.Typed(d)
	} else {
		e.standing = inOthersHands
	}
	return err
}

// take locks and reads those of batch that are still next in their queues, and in nobody's hands.
func (p *parked) take(ctx context.Context, tx *store.Tx, batch []*entry) (taken []*entry, err error) {
	var cut *line
	found, err := inboxstore.TakeParked(ctx, tx, rowsOf(batch), p.restedFor, p.hold())
	for _, e := range batch {
		row, ours := found[e.row.Seq]
		if !ours || e.standing == inOthersHands {
			cut = e.line
		}
		if e.line == cut {
			e.standing = inOthersHands
		} else {
			e.Delivery, e.row.Attempts = p.Headers.Typed(row.Delivery), row.Attempts
			taken = append(taken, e)
		}
	}
	return taken, err
}

// recordFailure counts an attempt in the database, so that it outlasts the process.
func (p *parked) recordFailure(ctx context.Context, batch []*entry, r result) verdict {
	lone := batch[0]
	if len(batch) == 1 {
		p.attemptsOf(lone).failures = lone.row.Attempts
	}
	v := p.judge(batch, r)
	if !v.blamed || ctx.Err() != nil {
		return v
	}
	rests := lone.attempts.exhausted(p.Config.Attempts)
	ctx, cancel := context.WithTimeout(ctx, p.hold())
	defer cancel()
	if err := inboxstore.FailParked(ctx, p.Store, lone.row.Seq, lone.attempts.failure(rests)); err != nil {
		p.writing.Failed(err)
		return v
	}
	p.writing.Passed()
	p.Report(messaging.Handling, nil) // the parked event now holds the error, for as long as it is true
	// A head that is due again is the other engine's, if this one takes only those that have rested.
	if v.done = rests || p.restedFor > 0; v.done {
		lone.standing = parkedAgain
	}
	return v
}

func rowsOf(entries []*entry) []inboxstore.QueueRow {
	rows := make([]inboxstore.QueueRow, len(entries))
	for i, e := range entries {
		rows[i] = e.row
	}
	return rows
}
