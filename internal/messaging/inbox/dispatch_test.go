package inbox

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// queued returns a dispatcher that holds an entry for each letter, in the line of that letter.
func queued(workers, batch int, letters string) *dispatcher {
	d := newDispatcher(workers, batch)
	for age, letter := range strings.Split(letters, "") {
		d.add(letter, &entry{age: int64(age)})
	}
	return d
}

func lanesOf(batch []*entry) (letters string) {
	for _, e := range batch {
		letters += e.line.name
	}
	return letters
}

func TestAnEventInBackoffHoldsItsAggregateAndNoWorker(t *testing.T) {
	d, now := queued(1, 1, "aab"), time.Unix(1, 0)
	d.finish(d.next(now), verdict{blamed: true, rest: time.Minute}, now)
	other := d.next(now)
	require.Equal(t, "b", lanesOf(other))
	d.finish(other, verdict{done: true}, now)
	require.Nil(t, d.next(now))
	require.Equal(t, now.Add(time.Minute), d.wakeAt(now))
	require.Equal(t, "a", lanesOf(d.next(now.Add(time.Minute))))
}

func TestABatchTakesWhatWaitsOldestFirstAndMixesOnlyAggregates(t *testing.T) {
	now := time.Unix(1, 0)
	require.Equal(t, "bba", lanesOf(queued(2, 3, "babc").next(now)))
	require.Equal(t, "bb", lanesOf(queued(0, 3, "babc").next(now)))
}

func TestOversizedBatchesShrinkUntilACalmOrACulprit(t *testing.T) {
	d, now := queued(0, 8, strings.Repeat("a", 100)), time.Unix(1, 0)
	sizes := func(verdicts ...verdict) (sizes []int) {
		for _, v := range verdicts {
			batch := d.next(now)
			sizes = append(sizes, len(batch))
			d.finish(batch, v, now)
		}
		return sizes
	}
	deadlock, done := verdict{oversized: time.Second}, verdict{done: true}
	require.Equal(t, []int{8, 4, 2, 2, 2, 2, 2}, sizes(deadlock, deadlock, done, done, done, done, done))
	now = now.Add(calmFactor * time.Second)
	require.Equal(t, []int{4, 4, 2, 1, 1, 1, 2, 8}, sizes(done, deadlock, deadlock, verdict{blamed: true}, done, done, done, done))
}
