package inbox

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/wait"
)

// engine runs the batches that its dispatcher gives out, until its context ends.
type engine struct {
	ctx context.Context
	// working is the batches' context, which outlasts ctx by the grace unless cut is called.
	working context.Context
	cut     context.CancelFunc
	first   *firstTries
	work    func(context.Context, transaction) verdict
	// done is told of each batch that is finished, with mu held.
	done func([]*entry)

	mu      sync.Mutex
	queue   *dispatcher
	alarm   *time.Timer
	alarmAt time.Time
	workers sync.WaitGroup
}

func (e *engine) open(ctx context.Context, grace time.Duration, queue *dispatcher, first *firstTries) {
	e.ctx, e.queue, e.first = ctx, queue, first
	e.working, e.cut = wait.Outlive(ctx, grace)
}

// pump starts what may start. The caller holds mu.
func (e *engine) pump() { e.pumpTo(e.spawn) }

func (e *engine) spawn(batch []*entry) {
	e.workers.Go(func() {
		for batch != nil {
			batch = e.run(batch)
		}
	})
}

func (e *engine) pumpTo(start func([]*entry)) {
	if e.ctx.Err() != nil {
		return
	}
	now := time.Now()
	for batch := e.queue.next(now); batch != nil; batch = e.queue.next(now) {
		start(batch)
	}
	if at := e.queue.wakeAt(now); !at.IsZero() && !at.Equal(e.alarmAt) {
		e.silence()
		e.alarmAt, e.alarm = at, time.AfterFunc(at.Sub(now), func() {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.pump()
		})
	}
}

func (e *engine) silence() {
	if e.alarm != nil {
		e.alarm.Stop()
	}
}

// run returns the worker's next batch, which spares a new goroutine the growing of its stack.
func (e *engine) run(batch []*entry) (next []*entry) {
	v := e.work(e.working, transaction{batch: batch, intake: e.ctx, first: e.first})
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.queue.finish(batch, v, time.Now()); v.done {
		e.done(batch)
	}
	e.pumpTo(func(batch []*entry) {
		if next == nil {
			next = batch
		} else {
			e.spawn(batch)
		}
	})
	return next
}

// wait returns the unfinished entries, once the context and the last batch have ended.
func (e *engine) wait() (left []*entry) {
	<-e.ctx.Done()
	e.mu.Lock() // after which pump starts nothing
	e.silence()
	e.mu.Unlock()
	e.workers.Wait()
	e.cut()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, l := range e.queue.lines {
		left = append(left, l.entries...)
	}
	return left
}
