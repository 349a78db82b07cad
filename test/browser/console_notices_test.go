package browser_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/test/browser/browsertest"
)

const bannerEntries = `document.querySelectorAll("#banners > :not([hidden]) strong").length`

func fitsDeskAndPhone(t *testing.T, page *browsertest.Page, name string) {
	t.Helper()
	for suffix, width := range map[string]int64{"": 1280, "-phone": 390} {
		page.Emulate(width, 900, "light")
		assert.True(t, browsertest.Eval[bool](page, `document.documentElement.scrollWidth <= innerWidth`), "the page fits %d pixels", width)
		page.Screenshot(name + suffix)
	}
}

func TestErrorsShowAsPresentUntilTheyAreMended(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	require.NoError(t, r.Schedule("sync", "@every 1s", func(context.Context) error {
		if r.Mended.Load() {
			return nil
		}
		return millrace.Permanent(rig.ErrBroken)
	}))
	r.Publish(adminrig.Poison("1", "a", "no base rate"))
	stop := r.Start()
	r.AwaitCount(1, "millrace_subscriptions WHERE last_error <> ''")
	page := browse(r)
	page.AwaitText("#consumers .error", "no base rate")
	assert.NotContains(t, page.Text("#consumers .error"), "Earlier error")
	page.AwaitText("#schedules .badge", "failing")
	page.AwaitText("#schedules .error", rig.ErrBroken.Error())
	fitsDeskAndPhone(t, page, "failing")

	r.Mended.Store(true)
	r.RetryParked("1")
	r.AwaitEffects("1")
	page.AwaitText("#schedules .badge", "idle")
	stop()
	page.AwaitText("#consumers .badge", "down")
	page.AwaitText("#consumers .error", "Earlier error")
}

func TestAStoppedKafkaIsOneEntryHoweverManyConsumersItStops(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t), rig.QuickAlarms)
	for _, name := range []string{"mailer", "risk"} {
		require.NoError(t, r.Handle(name, rig.Loans, rig.Apply))
	}
	r.Kafka.Stop()
	r.Start()
	r.AwaitAtLeast(3, "millrace_warnings WHERE kind = 'stalled'")
	page := browse(r)
	page.AwaitText("#broker-alarm", "Kafka is unreachable")
	assert.Equal(t, 1, browsertest.Eval[int](page, bannerEntries), page.Text("#banners"))
	page.AwaitText("#consumers .badge", "down")
	assert.NotContains(t, page.Text("#consumers"), "Remove")
	fitsDeskAndPhone(t, page, "kafka-stopped")

	require.NoError(t, r.Kafka.Resume())
	page.AwaitText("#calm", "No alarm")
}

func TestAConsumerThatHasYetToLearnOfItsResumeIsJoining(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	r.Exec("INSERT INTO millrace_subscriptions (consumer, topic, group_id, paused_at, seen_at) VALUES ('ledger', 'loans', 'g', " + rig.TimeIn(0) + ", " + rig.TimeIn(0) + ")")
	page := browse(r)
	confirm(page, "#consumers .resume", "Resume this consumer?")
	r.Exec("INSERT INTO millrace_replicas (consumer, topic, replica, state, seen_at) VALUES ('ledger', 'loans', 'slow', 'paused', " + rig.TimeIn(0) + ")")
	page.AwaitText("#consumers .badge", "joining")
	page.AwaitText("#calm", "No alarm")
	assert.NotContains(t, page.Text("#consumers"), "Remove")
}
