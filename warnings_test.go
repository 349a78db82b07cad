package millrace_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestServicesThatShareAConsumerGroupNameEachOther(t *testing.T) {
	for name, other := range map[string]string{"another service": "shipping", "another database": "lending"} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, r *rig) {
				stranger := newRig(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Service, cfg.Kafka.Brokers = other, r.cfg.Kafka.Brokers })
				names := map[*rig]string{r: other, stranger: "lending"}
				for service := range names {
					service.handle(apply)
					service.start()
				}
				for service, peer := range names {
					service.awaitWarning("shared_group", true)
					require.Regexp(t, `shares this consumer group.* service=`+service.cfg.Service+`.* other_service=`+peer, service.logs.String())
					require.Regexp(t, `millrace_warning\{.*other_service="`+peer+`",service="`+service.cfg.Service+`".*\} 1`, service.adminPage("/metrics"))
				}
			})
		})
	}
}

func TestReplicasRaiseNoWarning(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.handle(apply)
		r.start()
		r.awaitCount(4, "millrace_positions")
		peer := r.replica()
		peer.handle(apply)
		peer.start()
		r.awaitCount(4, "millrace_positions WHERE epoch > 1")
		r.publish(event("a", "1"))
		r.awaitCount(1, "millrace_positions WHERE next_offset = 1")
		r.awaitCount(1, "millrace_services")
		require.Empty(t, r.warnings())
	})
}

func TestServicesThatShareASchemaNameEachOtherWithoutRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		other := *r
		other.cfg.Service = "shipping"
		shipping := other.replica()
		shipping.publish(event("a", "1"))

		r.awaitWarning("shared_schema", true)
		r.awaitLog("another service uses the same tables")
		require.Regexp(t, `millrace_warning\{.*other_service="shipping",service="lending".*\} 1`, r.adminPage("/metrics"))
		shipping.awaitWarning("shared_schema", true)

		require.NoError(t, shipping.Close())
		r.exec("UPDATE millrace_services SET seen_at = '2020-01-01T00:00:00.000Z'")
		require.Empty(t, r.warnings())
	})
}

func TestAConsumerThatCannotStartIsAnAlarmUntilItConsumes(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const gauge = `millrace_stalled{loop="consume ledger of audit",service="lending"} `
		require.NoError(t, r.Handle("ledger", "audit", apply))
		r.start()
		r.awaitWarning("stalled", true)
		require.Contains(t, r.adminPage("/api/status"), "unknown topic")
		require.Contains(t, r.adminPage("/metrics"), gauge+"1")

		require.NoError(t, r.kafka.CreateTopic("audit", 2, nil))

		r.awaitWarning("stalled", false)
		require.Contains(t, r.adminPage("/metrics"), gauge+"0")
	}, quickAlarms)
}

func TestFetchesThatKeepFailingAreAnAlarmUntilTheyWork(t *testing.T) {
	r := onPostgres(t, quickAlarms)
	const alarm = `alarm=stall loop="fetch ledger of loans"`
	raised := func() bool { return strings.Contains(r.logs.String(), `"alarm raised" service=lending `+alarm) }
	r.kafka.Cluster().ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if raised() {
			return nil, nil, false
		}
		r.kafka.Cluster().KeepControl()
		response, _ := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Topic: loans}}
		for partition := range int32(4) { // sarama retries this one without a word
			response.Topics[0].Partitions = append(response.Topics[0].Partitions,
				kmsg.FetchResponseTopicPartition{Partition: partition, ErrorCode: kerr.NotLeaderForPartition.Code})
		}
		return response, nil, true
	})
	r.handle(apply)
	r.start()
	r.await("the alarm", raised)
	r.awaitLog(`"alarm cleared" service=lending ` + alarm)
}
