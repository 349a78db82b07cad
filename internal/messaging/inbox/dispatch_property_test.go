package inbox

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// world is a topic, a database and one consumer at a time, around the real dispatcher and backlog.
type world struct {
	workers, batch int
	logs           [][]record
	finished       map[place]bool // applied or parked
	committed      []int64        // the group's offsets
	now            time.Time

	// These end with each session.
	queue    *dispatcher
	backlogs []*backlog
	fetched  []int64
	marked   []int64
	out      [][]*entry
	arrivals int64
}

type record struct {
	key    string
	broken bool
}

type place struct {
	partition int32
	offset    int64
}

func placeOf(e *entry) place { return place{e.partition, e.offset} }

func newWorld(t *rapid.T) *world {
	w := &world{workers: rapid.IntRange(0, 4).Draw(t, "workers"), batch: rapid.IntRange(1, 9).Draw(t, "batch"), finished: map[place]bool{}, now: time.Unix(1, 0)}
	for partition := range rapid.IntRange(1, 3).Draw(t, "partitions") {
		w.logs = append(w.logs, rapid.SliceOfN(rapid.Custom(func(t *rapid.T) record {
			return record{key: fmt.Sprint(partition, "/", rapid.IntRange(0, 4).Draw(t, "key")), broken: rapid.IntRange(0, 9).Draw(t, "fault") == 9}
		}), 10, 40).Draw(t, "log"))
	}
	w.committed = make([]int64, len(w.logs))
	w.begin()
	return w
}

func (w *world) begin() {
	w.queue, w.out, w.backlogs = newDispatcher(w.workers, w.batch), nil, nil
	w.fetched, w.marked = slices.Clone(w.committed), slices.Clone(w.committed)
	for range w.logs {
		w.backlogs = append(w.backlogs, &backlog{})
	}
}

func (w *world) fetch(partition, n int) {
	for ; n > 0 && w.fetched[partition] < int64(len(w.logs[partition])); n-- {
		w.arrivals++
		e := &entry{partition: int32(partition), offset: w.fetched[partition], age: w.arrivals, bytes: 1}
		e.Key = w.logs[partition][e.offset].key
		w.fetched[partition]++
		w.backlogs[partition].add(e)
		w.queue.add(map[bool]string{true: e.Key, false: fmt.Sprint(partition)}[w.workers > 0], e)
	}
}

func (w *world) start(t *rapid.T) {
	for batch := w.queue.next(w.now); batch != nil; batch = w.queue.next(w.now) {
		require.LessOrEqual(t, len(batch), w.batch)
		for _, e := range slices.Concat(w.out...) {
			require.False(t, slices.ContainsFunc(batch, func(other *entry) bool {
				return other.Key == e.Key || w.workers == 0 && other.partition == e.partition
			}), "two transactions at once for one aggregate or partition")
		}
		w.out = append(w.out, batch)
	}
	require.True(t, w.workers == 0 || len(w.out) <= w.workers)
}

func (w *world) isBroken(e *entry) bool {
	return w.logs[e.partition][e.offset].broken && !w.finished[placeOf(e)]
}

func (w *world) commit(t *rapid.T, batch []*entry) {
	for _, e := range batch {
		for offset, earlier := range w.logs[e.partition][:e.offset] {
			require.True(t, earlier.key != e.Key || w.finished[place{e.partition, int64(offset)}], "an event passed an earlier one of its aggregate")
		}
		w.finished[placeOf(e)] = true
	}
}

// end ends a transaction. A broken event fails it, until that has failed alone once, and parks.
func (w *world) end(t *rapid.T, i int, trouble *verdict) {
	batch, v := w.out[i], verdict{done: true}
	w.out = slices.Delete(w.out, i, i+1)
	switch broken := slices.ContainsFunc(batch, w.isBroken); {
	case trouble != nil:
		v = *trouble
	case broken && len(batch) > 1:
		v = verdict{}
	case broken && batch[0].attempts == nil:
		batch[0].attempts, v = &attempts{}, verdict{blamed: true, rest: time.Second}
	}
	if w.queue.finish(batch, v, w.now); v.done {
		w.commit(t, batch)
		for _, e := range batch {
			w.marked[e.partition] = w.backlogs[e.partition].remove(e)
		}
	}
}

func (w *world) check(t *rapid.T) {
	for partition, next := range w.marked {
		for offset := range next {
			require.True(t, w.finished[place{int32(partition), offset}], "offset %d is committed past the unfinished %d", next, offset)
		}
	}
}

func TestNoOffsetIsCommittedPastAnEventThatIsNeitherAppliedNorParked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		endOne := func(troubles ...*verdict) func(*rapid.T) {
			return func(t *rapid.T) {
				if w.start(t); len(w.out) > 0 {
					w.end(t, rapid.IntRange(0, len(w.out)-1).Draw(t, "batch"), rapid.SampledFrom(troubles).Draw(t, "trouble"))
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"": w.check,
			"fetch": func(t *rapid.T) {
				w.fetch(rapid.IntRange(0, len(w.logs)-1).Draw(t, "partition"), rapid.IntRange(1, 15).Draw(t, "records"))
			},
			"end":  endOne(nil),
			"fail": endOne(nil, &verdict{oversized: time.Second}, &verdict{rest: time.Second, pause: time.Second}),
			"wait": func(*rapid.T) { w.now = w.now.Add(time.Second) },
			"leave": func(t *rapid.T) {
				if rapid.Bool().Draw(t, "a rebalance, and no crash") {
					copy(w.committed, w.marked)
				}
				for _, batch := range w.out {
					if !slices.ContainsFunc(batch, w.isBroken) && rapid.Bool().Draw(t, "it had committed") {
						w.commit(t, batch)
					}
				}
				w.begin()
			},
		})

		for partition, log := range w.logs {
			w.fetch(partition, len(log))
		}
		for steps := 0; len(w.queue.lines) > 0; steps++ {
			require.Less(t, steps, 5000, "the dispatcher makes no progress")
			if w.start(t); len(w.out) > 0 {
				w.end(t, rapid.IntRange(0, len(w.out)-1).Draw(t, "batch"), nil)
			} else {
				w.now = w.queue.wakeAt(w.now)
				require.False(t, w.now.IsZero(), "events wait, and nothing will wake the dispatcher")
			}
			w.check(t)
		}
		for partition, log := range w.logs {
			require.EqualValues(t, len(log), w.marked[partition])
		}
	})
}
