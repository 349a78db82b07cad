package millrace_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func TestATopicThatIsNotAuthorisedBlocksOnlyItsOwnAggregates(t *testing.T) {
	t.Parallel()
	for name, requests := range map[string][]kmsg.Key{"to write": {kmsg.Produce}, "to describe": {kmsg.Produce, kmsg.Metadata}} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, r *rig) {
				require.NoError(t, r.kafka.CreateTopic("secret", 2, nil))
				denial := r.kafka.Cluster().Fault(kfake.Fault{Keys: requests, Topic: "secret", Count: -1, Err: kerr.TopicAuthorizationFailed})
				events := append(named("a", "a1", "a2"), named("b", "b1")...)
				for i := range events {
					events[i].Topic = "secret"
				}
				allowed := func() (events []millrace.Event) {
					for i := range 50 {
						events = append(events, event(fmt.Sprint(i), "1"))
					}
					return events
				}
				r.publish(append(events, allowed()...)...)
				r.start()
				r.awaitCount(2, "millrace_outbox WHERE attempts >= 5")
				r.publish(allowed()...)
				r.awaitCount(3, pendingRows)
				require.Len(t, kafkatest.Records(t, r.kafka.Addrs(), loans), 100)
				require.Equal(t, []string{"a1", "b1"}, r.column("SELECT id FROM millrace_outbox WHERE attempts > 0 ORDER BY id"))
				for _, cause := range r.column("SELECT last_error FROM millrace_outbox WHERE attempts > 0") {
					require.Contains(t, cause, "not authorized")
				}
				require.NotContains(t, r.logs.String(), "cannot reach the broker")

				denial.Remove()
				r.awaitCount(0, pendingRows)
				require.Equal(t, map[string][]string{"a": {"a1", "a2"}, "b": {"b1"}}, valuesByKey(kafkatest.Records(t, r.kafka.Addrs(), "secret")))
			})
		})
	}
}
