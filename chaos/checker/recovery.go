package main

import (
	"math"
	"strconv"
)

// noneWaiting stands for a recovery with no work to time.
const noneWaiting = -1

// A recovery says how many milliseconds after a round of faults the slowest of each kind moved again.
type recovery struct {
	Write   int64 // a writer heard that it had committed
	Forward int64 // an aggregate with an event waiting in the outbox got one into Kafka
	Consume int64 // a partition with a record waiting had one applied
	Run     int64 // a run that had begun did a step, less the workload's own pause
}

// A wait is one piece of work in its queue.
type wait struct {
	queue       string
	from, until int64
}

func recoveries(h *history, delivered, applied arrivals) []recovery {
	var writes, forwards, consumes, runs []wait
	for _, t := range h.transactions {
		if t.told == committed {
			writes = append(writes, wait{queue: t.writer, until: t.confirmed})
		}
	}
	for e, record := range delivered {
		forwards = append(forwards, wait{e.key, e.transaction.at, record.at})
		if effect, ok := applied[e]; ok {
			consumes = append(consumes, wait{strconv.Itoa(record.partition), record.at, effect.at})
		}
	}
	latest := map[string]int64{}
	for _, s := range h.steps {
		if from, begun := latest[s.transaction]; begun {
			runs = append(runs, wait{s.transaction, from, s.at})
		}
		latest[s.transaction] = s.at
	}
	all := make([]recovery, len(h.heals))
	for i, healed := range h.heals {
		all[i] = recovery{
			Write: slowest(writes, healed, false), Forward: slowest(forwards, healed, false),
			Consume: slowest(consumes, healed, true), Run: slowest(runs, healed, false),
		}
		if all[i].Run != noneWaiting {
			all[i].Run = max(0, all[i].Run-h.stepPause)
		}
	}
	return all
}

// slowest is the longest that any queue with work at healed then took to finish a piece. With
// later, a queue that was empty counts too, from when its next work came.
func slowest(waits []wait, healed int64, later bool) (longest int64) {
	next := map[string]wait{}
	for _, w := range waits {
		if w.until <= healed || (w.from > healed && !later) {
			continue
		}
		n, ok := next[w.queue]
		if !ok {
			n = w
		}
		next[w.queue] = wait{from: min(n.from, w.from), until: min(n.until, w.until)}
	}
	if len(next) == 0 {
		return noneWaiting
	}
	for _, n := range next {
		longest = max(longest, n.until-max(n.from, healed))
	}
	return longest
}

// A backlog counts the committed events that were still on their way at the end of one second.
type backlog struct {
	Second            int64 // Unix time
	Unsent, Unapplied int
}

func backlogs(h *history, delivered, applied arrivals) []backlog {
	first, last := int64(math.MaxInt64), int64(0)
	count := func(perSecond map[int64]int, at int64) {
		perSecond[at/1000]++
		first, last = min(first, at/1000), max(last, at/1000)
	}
	written, sent, done := map[int64]int{}, map[int64]int{}, map[int64]int{}
	for _, e := range h.events {
		if e.transaction.happened() {
			count(written, e.transaction.at)
		}
		if s, ok := delivered[e]; ok {
			count(sent, s.at)
		}
		if s, ok := applied[e]; ok {
			count(done, s.at)
		} else if at, skipped := h.skips[e.id]; skipped {
			count(done, at)
		}
	}
	var series []backlog
	var b backlog
	for b.Second = first; b.Second <= last; b.Second++ {
		b.Unsent += written[b.Second] - sent[b.Second]
		b.Unapplied += written[b.Second] - done[b.Second]
		series = append(series, b)
	}
	return series
}

func countAmidFaults(h *history, applied arrivals) (count int) {
	for e, effect := range applied {
		if len(h.heals) > 0 && e.transaction.at >= h.struck && effect.at <= h.heals[len(h.heals)-1] {
			count++
		}
	}
	return count
}
