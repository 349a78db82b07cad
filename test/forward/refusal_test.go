package forward_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestATopicThatIsNotAuthorisedBlocksOnlyItsOwnAggregates(t *testing.T) {
	t.Parallel()
	for name, requests := range map[string][]kmsg.Key{"to write": {kmsg.Produce}, "to describe": {kmsg.Produce, kmsg.Metadata}} {
		t.Run(name, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
				require.NoError(t, r.Kafka.CreateTopic("secret", 2, nil))
				denial := r.Kafka.Cluster().Fault(kfake.Fault{Keys: requests, Topic: "secret", Count: -1, Err: kerr.TopicAuthorizationFailed})
				events := append(rig.Named("a", "a1", "a2"), rig.Named("b", "b1")...)
				for i := range events {
					events[i].Topic = "secret"
				}
				allowed := func() (events []millrace.Event) {
					for i := range 50 {
						events = append(events, rig.Event(fmt.Sprint(i), "1"))
					}
					return events
				}
				r.Publish(append(events, allowed()...)...)
				r.Start()
				r.AwaitCount(2, "millrace_outbox WHERE attempts >= 5")
				r.Publish(allowed()...)
				r.AwaitCount(3, rig.PendingRows)
				require.Len(t, kafkatest.Records(t, r.Kafka.Addrs(), rig.Loans), 100)
				require.Equal(t, []string{"a1", "b1"}, r.Column("SELECT id FROM millrace_outbox WHERE attempts > 0 ORDER BY id"))
				for _, cause := range r.Column("SELECT last_error FROM millrace_outbox WHERE attempts > 0") {
					require.Contains(t, cause, "not authorized")
				}
				require.NotContains(t, r.Logs.String(), "cannot reach the broker")

				denial.Remove()
				r.AwaitCount(0, rig.PendingRows)
				require.Equal(t, map[string][]string{"a": {"a1", "a2"}, "b": {"b1"}}, rig.ValuesByKey(kafkatest.Records(t, r.Kafka.Addrs(), "secret")))
			})
		})
	}
}
