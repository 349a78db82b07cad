package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const examplesKept = 3

type verdict struct {
	Transactions     map[outcome]int
	UnknownCommitted int // of the unknown ones, those whose state rows exist
	Events, Runs     int // committed
	AmidFaults       int // events committed since the first fault began, and applied by the end of the last
	FollowOns        int // events that handlers and cancels published and committed
	Skipped          int // events that an operator gave up on
	Lost             int // events and runs, each once however many places miss it
	Repeats          int // records in Kafka beyond each event's first
	Deadlines        deadlineCounts
	Anomalies        map[string]*anomaly
	Recoveries       []recovery // one for each round of faults
	Backlog          []backlog
}

type anomaly struct {
	Count    int
	Examples []string
}

func (v *verdict) flag(kind, format string, args ...any) {
	if v.Anomalies[kind] == nil {
		v.Anomalies[kind] = &anomaly{}
	}
	a := v.Anomalies[kind]
	if a.Count++; a.Count <= examplesKept {
		a.Examples = append(a.Examples, fmt.Sprintf(format, args...))
	}
}

// arrivals holds each committed event's first sighting in one place.
type arrivals map[*event]sighting

func judge(h *history) verdict {
	v := verdict{Transactions: map[outcome]int{}, Anomalies: map[string]*anomaly{}}
	for _, id := range slices.Sorted(maps.Keys(h.transactions)) {
		v.checkTransaction(h.transactions[id])
	}
	v.checkVersions(h)
	order := commitOrder(h)
	delivered := v.checkDeliveries(order, h.records, "")
	applied := v.checkEffects(withoutSkipped(h, order), v.checkSkips(h), "")
	v.countLost(h, delivered, applied)
	deadlineRecords, followOnRecords := splitDeadlines(h.followOnRecords)
	deadlineEffects, followOnEffects := splitDeadlines(h.followOnEffects)
	v.checkFollowOns(h, followOnRecords, followOnEffects)
	v.checkDeadlines(h, deadlineRecords, deadlineEffects)
	v.checkRuns(h)
	v.checkOutcomes(h)
	v.checkProgress(h, applied)
	v.AmidFaults = countAmidFaults(h, applied)
	v.Recoveries = recoveries(h, delivered, applied)
	v.Backlog = backlogs(h, delivered, applied)
	return v
}

func (v *verdict) checkTransaction(t *transaction) {
	v.Transactions[t.told]++
	if !t.happened() {
		if t.told == committed {
			v.flag("lost commit", "%s", t.id)
		}
		return
	}
	v.Events += len(t.events)
	switch t.told {
	case unknown:
		v.UnknownCommitted++
	case rolledBack:
		v.flag("false rollback", "%s", t.id)
	case committed:
	}
	if slices.ContainsFunc(t.events, func(e *event) bool { return t.versions[e.key] == 0 }) {
		v.flag("torn transaction", "%s", t.id)
	}
}

// checkVersions requires that a key's versions differ, or there is no commit order to judge by.
func (v *verdict) checkVersions(h *history) {
	type place struct {
		key     string
		version int64
	}
	holders := map[place]string{}
	for _, id := range slices.Sorted(maps.Keys(h.transactions)) {
		for key, version := range h.transactions[id].versions {
			if other, taken := holders[place{key, version}]; taken {
				v.flag("version taken twice", "%s and %s both wrote version %d of %s", other, id, version, key)
			}
			holders[place{key, version}] = id
		}
	}
}

func (v *verdict) countLost(h *history, delivered, applied arrivals) {
	for _, e := range h.events {
		_, sent := delivered[e]
		_, done := applied[e]
		_, skipped := h.skips[e.id]
		if owed := e.transaction.happened() || e.transaction.told == committed; owed && (!sent || !done && !skipped) {
			v.Lost++
		}
	}
}

// commitOrder lists each key's committed events, by the versions in the state rows.
func commitOrder(h *history) map[string][]*event {
	order := map[string][]*event{}
	for _, t := range h.transactions {
		if !t.happened() {
			continue
		}
		for _, e := range t.events {
			order[e.key] = append(order[e.key], e)
		}
	}
	for key, events := range order {
		slices.SortStableFunc(events, func(a, b *event) int {
			return cmp.Compare(a.transaction.versions[key], b.transaction.versions[key])
		})
	}
	return order
}

// withoutSkipped leaves the events that are owed an effect, so that a skipped event's neighbours must keep their order.
func withoutSkipped(h *history, order map[string][]*event) map[string][]*event {
	owed := map[string][]*event{}
	for key, events := range order {
		owed[key] = slices.DeleteFunc(slices.Clone(events), func(e *event) bool {
			_, skipped := h.skips[e.id]
			return skipped
		})
	}
	return owed
}

// checkSkips requires that each skipped event was committed and had no effect. It returns the other effects.
func (v *verdict) checkSkips(h *history) []sighting {
	v.Skipped = len(h.skips)
	for _, id := range slices.Sorted(maps.Keys(h.skips)) {
		if e := h.events[id]; e == nil || !e.transaction.happened() {
			v.flag("phantom skip", "%s was never committed", id)
		}
	}
	return slices.DeleteFunc(slices.Clone(h.effects), func(s sighting) bool {
		_, skipped := h.skips[s.id]
		if skipped {
			v.flag("skipped event applied", "%s", s.id)
		}
		return skipped
	})
}

// checkFollowOns holds what handlers published to the same rules, in the order of the handlers' commits.
// Each call of a handler makes up a new id, so an event of a call that rolled back is a phantom.
func (v *verdict) checkFollowOns(h *history, records, effects []sighting) {
	const prefix = "follow-on "
	v.FollowOns = len(h.followOns)
	order := map[string][]*event{}
	for _, s := range h.followOns {
		order[s.key] = append(order[s.key], &event{id: s.id, key: s.key, digest: s.digest})
	}
	delivered, applied := v.checkDeliveries(order, records, prefix), v.checkEffects(order, effects, prefix)
	v.Lost += v.FollowOns - countInBoth(delivered, applied)
}

func countInBoth(delivered, applied arrivals) (count int) {
	for e := range delivered {
		if _, done := applied[e]; done {
			count++
		}
	}
	return count
}

func (v *verdict) checkDeliveries(order map[string][]*event, records []sighting, prefix string) arrivals {
	delivered, repeats := v.checkSightings(order, records, prefix+"delivery")
	v.Repeats += len(repeats)
	return delivered
}

func (v *verdict) checkEffects(order map[string][]*event, effects []sighting, prefix string) arrivals {
	applied, repeats := v.checkSightings(order, effects, prefix+"effect")
	for _, id := range repeats {
		v.flag(prefix+"applied twice", "%s", id)
	}
	return applied
}

// checkSightings requires every event of order and no other, unchanged, and first seen in that order.
func (v *verdict) checkSightings(order map[string][]*event, seen []sighting, place string) (first arrivals, repeats []string) {
	owed := map[string]*event{}
	for _, events := range order {
		for _, e := range events {
			owed[e.id] = e
		}
	}
	first, rank := arrivals{}, map[*event]int{}
	for n, s := range seen {
		e := owed[s.id]
		if e == nil {
			v.flag("phantom "+place, "%s was never committed", s.id)
			continue
		}
		if s.key != e.key || s.digest != e.digest {
			v.flag("changed "+place, "%s was %s:%s and became %s:%s", s.id, e.key, e.digest, s.key, s.digest)
		}
		if _, again := first[e]; again {
			repeats = append(repeats, s.id)
			continue
		}
		first[e], rank[e] = s, n
	}
	for _, key := range slices.Sorted(maps.Keys(order)) {
		var previous *event
		for _, e := range order[key] {
			if _, arrived := first[e]; !arrived {
				v.flag("lost "+place, "%s of %s", e.id, key)
				continue
			}
			// Two partitions have no order between them.
			if previous != nil && (rank[e] < rank[previous] || first[e].partition != first[previous].partition) {
				v.flag(place+" out of order", "%s of %s did not follow %s", e.id, key, previous.id)
			}
			previous = e
		}
	}
	return first, repeats
}

// checkRuns requires each step of each committed run once, in order.
func (v *verdict) checkRuns(h *history) {
	done := map[string][]int{}
	for _, s := range h.steps {
		if t := h.transactions[s.transaction]; t == nil || !t.happened() || s.number < 1 || s.number > t.steps {
			v.flag("phantom run", "step %d of %s was never enqueued", s.number, s.transaction)
			continue
		}
		done[s.transaction] = append(done[s.transaction], s.number)
	}
	for _, id := range slices.Sorted(maps.Keys(h.transactions)) {
		t := h.transactions[id]
		if !t.happened() || t.steps == 0 {
			continue
		}
		v.Runs++
		switch distinct := len(slices.Compact(slices.Sorted(slices.Values(done[id])))); {
		case distinct < t.steps:
			v.Lost++
			v.flag("lost run", "%s did steps %v of %d", id, done[id], t.steps)
		case distinct < len(done[id]):
			v.flag("run step done twice", "%s did steps %v", id, done[id])
		case !slices.IsSorted(done[id]):
			v.flag("run out of order", "%s did steps %v", id, done[id])
		}
	}
}

// checkOutcomes requires that each committed run succeeded, and that there is no other.
func (v *verdict) checkOutcomes(h *history) {
	enqueued := func(id string) bool {
		t := h.transactions[id]
		return t != nil && t.happened() && t.steps > 0
	}
	for _, id := range slices.Sorted(maps.Keys(h.transactions)) {
		if enqueued(id) && !slices.Equal(h.outcomes[id], []string{"succeeded"}) {
			v.flag("run did not succeed", "%s ended as %v", id, h.outcomes[id])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(h.outcomes)) {
		if !enqueued(id) {
			v.flag("phantom run", "%s was never enqueued", id)
		}
	}
}

// checkProgress requires that every writer got an event all the way through after the last fault.
func (v *verdict) checkProgress(h *history, applied arrivals) {
	last := slices.Max(append([]int64{0}, h.heals...))
	progressed := map[string]bool{}
	for _, t := range h.transactions {
		progressed[t.writer] = false
	}
	for e := range applied {
		if e.transaction.at > last {
			progressed[e.transaction.writer] = true
		}
	}
	if len(progressed) == 0 {
		v.flag("no progress", "the history is empty")
	}
	for _, writer := range slices.Sorted(maps.Keys(progressed)) {
		if !progressed[writer] {
			v.flag("no progress", "nothing that %s wrote after the last fault took effect", writer)
		}
	}
}
