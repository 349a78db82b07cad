package inbox

import (
	"container/heap"
	"time"
)

const (
	// batchBytes bounds what one transaction holds in memory.
	batchBytes = 8 << 20
	// calmFactor holds the time that is lost to oversized batches to a tenth.
	calmFactor = 10
)

// dispatcher decides which waiting events share the next transaction. It does no I/O and reads
// no clock. Its one rule of order: a line's entries leave in order, and in one batch at a time.
type dispatcher struct {
	// workers is how many batches may be out at once, each from any lines. With 0, every
	// line gets batches of its own.
	workers int
	batch   int

	lines   map[string]*line
	ready   lineHeap // oldest first
	resting lineHeap // soonest first
	running int
	// pausedUntil keeps a failing database from being asked once for every line.
	pausedUntil time.Time
	// ceiling is batch, or less while batches have been too large. It doubles after each calm.
	ceiling  int
	calm     time.Duration
	raisedAt time.Time
}

// line is events that must keep their order: an aggregate's, or a whole partition's.
type line struct {
	name    string
	entries []*entry
	until   time.Time
}

// verdict is how a batch ended. Unless it is done, a batch of several is split, and a lone entry rests.
// Splitting stands in for a savepoint before each event: PostgreSQL slows down past 64 subtransactions.
type verdict struct {
	done bool
	// rest is how long a lone entry waits for its next try, and pause how long everything does.
	rest, pause time.Duration
	// oversized is the time lost to a failure that any batch of this size may meet.
	oversized time.Duration
	// blamed says that a lone entry failed through its own fault.
	blamed bool
}

func newDispatcher(workers, batch int) *dispatcher {
	return &dispatcher{
		workers: workers, batch: batch, ceiling: batch, lines: map[string]*line{},
		ready:   lineHeap{before: func(a, b *line) bool { return a.entries[0].age < b.entries[0].age }},
		resting: lineHeap{before: func(a, b *line) bool { return a.until.Before(b.until) }},
	}
}

func (d *dispatcher) add(name string, e *entry) {
	l, exists := d.lines[name]
	if !exists {
		l = &line{name: name}
		d.lines[name] = l
	}
	e.line, e.most, l.entries = l, d.batch, append(l.entries, e)
	if !exists {
		heap.Push(&d.ready, l)
	}
}

// next returns a batch that may start now, or nil. It never waits for more events.
func (d *dispatcher) next(now time.Time) (batch []*entry) {
	for d.resting.Len() > 0 && !d.resting.lines[0].until.After(now) {
		heap.Push(&d.ready, heap.Pop(&d.resting))
	}
	if d.ready.Len() == 0 || now.Before(d.pausedUntil) || (d.workers > 0 && d.running == d.workers) {
		return nil
	}
	if d.ceiling < d.batch && now.Sub(d.raisedAt) >= d.calm {
		d.ceiling, d.raisedAt = min(2*d.ceiling, d.batch), now
	}
	most, bytes := d.ceiling, 0
	fits := func(e *entry) bool { return len(batch) < min(most, e.most) && bytes < batchBytes }
	for d.ready.Len() > 0 && fits(d.ready.lines[0].entries[0]) && (d.workers > 0 || batch == nil) {
		l, _ := heap.Pop(&d.ready).(*line)
		for _, e := range l.entries {
			if !fits(e) {
				break
			}
			batch, most, bytes = append(batch, e), min(most, e.most), bytes+e.bytes
		}
	}
	d.running++
	return batch
}

// wakeAt is when next may have a batch though nothing else has happened. Zero means never.
func (d *dispatcher) wakeAt(now time.Time) time.Time {
	if now.Before(d.pausedUntil) {
		return d.pausedUntil
	} else if d.resting.Len() > 0 {
		return d.resting.lines[0].until
	}
	return time.Time{}
}

// finish takes back a batch that next gave out.
func (d *dispatcher) finish(batch []*entry, v verdict, now time.Time) {
	d.running--
	half := (len(batch) + 1) / 2
	if v.pause > 0 {
		d.pausedUntil = now.Add(v.pause)
	}
	if v.blamed { // so it was not the size
		d.ceiling = d.batch
	} else if v.oversized > 0 {
		d.ceiling, d.calm, d.raisedAt = min(d.ceiling, half), max(calmFactor*v.oversized, time.Second), now
	}
	for i, e := range batch {
		l := e.line
		switch {
		case !v.done:
			e.most = min(e.most, half)
		case e.standing != inLine:
			l.entries = nil
		case len(l.entries) > 0:
			l.entries[0] = nil
			l.entries = l.entries[1:]
		}
		if i+1 == len(batch) || batch[i+1].line != l {
			d.putBack(l, now.Add(v.rest), v.rest > 0)
		}
	}
}

func (d *dispatcher) putBack(l *line, until time.Time, rests bool) {
	switch l.until = until; {
	case len(l.entries) == 0:
		delete(d.lines, l.name)
	case rests:
		heap.Push(&d.resting, l)
	default:
		heap.Push(&d.ready, l)
	}
}

// lineHeap is a container/heap of lines.
type lineHeap struct {
	lines  []*line
	before func(a, b *line) bool
}

func (h *lineHeap) Len() int           { return len(h.lines) }
func (h *lineHeap) Less(i, j int) bool { return h.before(h.lines[i], h.lines[j]) }
func (h *lineHeap) Swap(i, j int)      { h.lines[i], h.lines[j] = h.lines[j], h.lines[i] }

func (h *lineHeap) Push(value any) {
	l, _ := value.(*line)
	h.lines = append(h.lines, l)
}

func (h *lineHeap) Pop() any {
	last := len(h.lines) - 1
	l := h.lines[last]
	h.lines[last], h.lines = nil, h.lines[:last]
	return l
}
