package browser_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/test/browser/browsertest"
)

func TestAnOperatorWhoKnowsOnlyACustomersKeyMendsItOnPostgresAndApacheKafka(t *testing.T) {
	const customer = "customer-4711"
	r := rig.OnPostgres(t, rig.RetriedByHand, func(cfg *millrace.Config) { cfg.Kafka.Brokers = kafkatest.Apache(t) })
	topic := kafkatest.Topic(t, r.Config.Kafka.Brokers, 1)
	var mended atomic.Bool
	require.NoError(t, r.Handle("ledger", topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if e.Type == "RateChanged" && !mended.Load() {
			return millrace.Permanent(errors.New("no base rate for " + e.Key))
		}
		return rig.Apply(ctx, tx, e)
	}))
	event := func(id, key, kind string) millrace.Event {
		return millrace.Event{ID: id, Topic: topic, Key: key, Type: kind, Payload: []byte(kind)}
	}
	var others []millrace.Event
	for n := range 60 {
		others = append(others, event(fmt.Sprint("other-", n), fmt.Sprint("customer-", n), "RateChanged"))
	}
	r.Publish(others...)
	r.Publish(event("opened", customer, "LoanOpened"), event("changed", customer, "RateChanged"), event("closed", customer, "LoanClosed"))
	reminder := rig.Enqueue(r, r.RecordingJob("send-reminder"), "", millrace.UniqueKey(customer), millrace.StartAfter(time.Hour))
	r.Start()
	r.AwaitCount(62, rig.ParkedRows)

	page := browse(&adminrig.Service{Rig: r, Handler: r.AdminHandler()})
	page.Type("#search input", " "+customer+kb.Enter)
	page.AwaitText(inRow("#found-outbox", "closed", ".state"), "sent")
	page.AwaitText(inRow("#found-applied", "opened", ".consumer"), "ledger")
	page.AwaitText(inRow("#found-parked", "changed", ".error"), "no base rate for "+customer)
	page.AwaitText(inRow("#found-parked", "closed", ".state"), "queued")
	page.AwaitText(inRow("#found-runs", reminder, ".state"), "waiting")
	page.AwaitText("#parked .groups .count", "61")
	page.AwaitText("#consumers .badge", "up")
	for name, width := range map[string]int64{"search": 1280, "search-phone": 390} {
		page.Emulate(width, 900, "light")
		assert.True(t, browsertest.Eval[bool](page, `document.documentElement.scrollWidth <= innerWidth`), "the page fits %d pixels", width)
		page.Screenshot(name)
	}

	mended.Store(true)
	page.Press(inRow("#found-parked", "changed", ".retry"))
	page.AwaitText(inRow("#found-applied", "closed", ".state"), "applied")
	assert.Equal(t, []string{"LoanOpened", "RateChanged", "LoanClosed"}, r.Effects(customer))
	assert.Equal(t, 60, r.Count(rig.ParkedRows), "the other customers' events are left alone")
}
