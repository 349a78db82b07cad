// Package compat_test runs the released build beside this tree's, as a rolling deploy does.
package compat_test

import (
	"testing"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

func buildBoth(t *testing.T) map[string]string {
	t.Helper()
	return map[string]string{
		released: buildAgainstRelease(t, "testdata/service/main.go"),
		current:  proctest.Build(t, "test/compat/testdata/service"),
	}
}

func TestARollingUpgradeAndARollbackLoseAndRepeatNothing(t *testing.T) {
	programs := buildBoth(t)
	dbtest.Each(t, func(t *testing.T, url string) {
		d := newDeployment(t, url, programs)

		t.Log("The release works alone, and parks what only the current build handles.")
		d.start(released, "write")
		d.workAlone(released)

		t.Log("The current build migrates under that load, and joins the group.")
		d.start(current, "write")
		d.awaitWorkBy(current)
		d.sendAsStrangers("side-by-side")
		d.awaitWorkBy(released)
		d.awaitWorkBy(current)

		t.Log("The release stops. The current build finishes what it left, and parks what only the release handles.")
		d.stop(released)
		d.workAlone(current)
		d.stopWriting(current)
		d.awaitConsumed()
		d.await("what the release parked is finished", func() bool { return d.db.Count("millrace_parked") == d.parkedBy(current) })
		d.stop(current)

		// A copy repeats a record by its id, and a rewind by its offset, which is all that some have.
		d.sendAgain()
		for _, build := range []string{released, current} {
			t.Logf("The %s build starts again, and reads every record and a copy of it.", build)
			d.rewind()
			d.db.Exec("UPDATE millrace_positions SET next_offset = 0, epoch = epoch + 1") // the current build goes by these alone
			d.start(build)
			d.awaitFinished()
			d.stop(build)
			d.requireAllDoneOnceAndInOrder("after the " + build + " build has read everything again")
		}
	})
}

// workAlone waits until the only running build has applied and parked events of its own and of strangers.
func (d *deployment) workAlone(build string) {
	d.t.Helper()
	applied, parked := d.sendAsStrangers("for-"+build), d.sendAsStrangers("not-for-"+build)
	d.awaitWorkBy(build)
	d.await("the strangers' records are applied", func() bool { return d.db.Count("effects WHERE account LIKE $1", "for-"+build+"/%") >= applied })
	d.await("the strangers' records and the service's own are parked", func() bool {
		own := d.db.Count("millrace_parked WHERE aggregate_key = $1", []byte("not-for-"+build))
		return own > 1 && d.parkedBy(build) >= own+parked
	})
}

// parkedBy counts the parked events that a build refuses.
func (d *deployment) parkedBy(build string) int {
	d.t.Helper()
	prefix := []byte("not-for-" + build)
	return d.db.Count("millrace_parked WHERE substr(aggregate_key, 1, $1) = $2", len(prefix), prefix)
}
