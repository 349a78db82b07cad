package forward_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// With a backoff of an hour, an event that was blamed for another's fault would never arrive.
func backOffForAnHour(cfg *millrace.Config) {
	cfg.Forwarder.Backoff.Min, cfg.Forwarder.Backoff.Max = time.Hour, time.Hour
}

func TestARefusedKeylessEventHoldsUpNoneThatSharedItsRun(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Kafka.CreateTopic("small", 2, map[string]string{"max.message.bytes": "10000"}))
		events, values := rig.Series("", 250)
		events = slices.Insert(events, 99, millrace.Event{ID: "big", Type: "T", Payload: []byte(strings.Repeat("x", 11_000))})
		for i := range events {
			events[i].Topic = "small"
		}
		r.Publish(events...)
		r.Start()
		r.AwaitCount(1, rig.PendingRows)
		r.AwaitCount(1, "millrace_outbox WHERE attempts > 0 AND locked_by IS NULL")
		require.Equal(t, []string{"big"}, r.Column("SELECT id FROM millrace_outbox WHERE attempts > 0"))
		require.ElementsMatch(t, values, rig.ValuesByKey(kafkatest.Records(t, r.Kafka.Addrs(), "small"))[""])
	}, backOffForAnHour)
}

func TestKeylessEventsKeepTheirTopicsAndEachBacksOffFromAMissingOne(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		events, _ := rig.Series("", 250)
		var want []string
		for i := range events {
			if i%2 == 0 {
				want = append(want, fmt.Sprint(i+1))
			} else {
				events[i].Topic = "missing"
			}
		}
		r.Publish(events...)
		r.Start()
		r.AwaitCount(125, "millrace_outbox WHERE topic = 'missing' AND attempts = 1 AND error_class = 'topic'")
		r.AwaitCount(125, rig.PendingRows)
		require.ElementsMatch(t, want, rig.ValuesByKey(kafkatest.Records(t, r.Kafka.Addrs(), rig.Loans))[""])
	}, backOffForAnHour)
}
