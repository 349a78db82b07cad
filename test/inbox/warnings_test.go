package inbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace/millrace"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestServicesThatShareAConsumerGroupNameEachOther(t *testing.T) {
	for name, other := range map[string]string{"another service": "shipping", "another database": "lending"} {
		t.Run(name, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
				stranger := rig.New(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Service, cfg.Kafka.Brokers = other, r.Config.Kafka.Brokers })
				names := map[*rig.Rig]string{r: other, stranger: "lending"}
				for service := range names {
					service.HandleLoans(rig.Apply)
					service.Start()
				}
				for service, peer := range names {
					service.AwaitWarning("shared_group", true)
					require.Regexp(t, `shares this consumer group.* service=`+service.Config.Service+`.* other_service=`+peer, service.Logs.String())
					require.Regexp(t, `millrace_warning\{.*other_service="`+peer+`",service="`+service.Config.Service+`".*\} 1`, service.AdminPage("/metrics"))
				}
			})
		})
	}
}

func TestReplicasRaiseNoWarning(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.HandleLoans(rig.Apply)
		r.Start()
		r.AwaitCount(4, "millrace_positions")
		peer := r.Replica()
		peer.HandleLoans(rig.Apply)
		peer.Start()
		r.AwaitCount(4, "millrace_positions WHERE epoch > 1")
		r.Publish(rig.Event("a", "1"))
		r.AwaitCount(1, "millrace_positions WHERE next_offset = 1")
		r.AwaitCount(1, "millrace_services")
		require.Empty(t, r.Warnings())
	})
}

func TestReplicasAreNotTakenForCopiesOfTheirDatabase(t *testing.T) {
	r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Kafka.SessionTimeout = 3 * time.Second })
	for range 2 {
		replica := r.Replica()
		replica.HandleLoans(rig.Apply)
		replica.Start()
	}
	r.AwaitCount(2, "millrace_replicas WHERE state = 'consuming'")
	const untilACopyIsNamed = consumerstore.HeartbeatLifetime + 10*time.Second
	require.Never(t, func() bool { return strings.Contains(r.Logs.String(), "shares this consumer group") }, untilACopyIsNamed, 250*time.Millisecond)
}

func TestServicesThatShareASchemaNameEachOtherWithoutRun(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		other := *r
		other.Config.Service = "shipping"
		shipping := other.Replica()
		shipping.Publish(rig.Event("a", "1"))

		r.AwaitWarning("shared_schema", true)
		r.AwaitLog("another service uses the same tables")
		require.Regexp(t, `millrace_warning\{.*other_service="shipping",service="lending".*\} 1`, r.AdminPage("/metrics"))
		shipping.AwaitWarning("shared_schema", true)

		require.NoError(t, shipping.Close())
		r.Exec("UPDATE millrace_services SET seen_at = '2020-01-01T00:00:00.000Z'")
		require.Empty(t, r.Warnings())
	})
}

func TestAConsumerThatCannotStartIsAnAlarmUntilItConsumes(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		const gauge = `millrace_stalled{loop="consume ledger of audit",service="lending"} `
		require.NoError(t, r.Handle("ledger", "audit", rig.Apply))
		r.Start()
		r.AwaitWarning("stalled", true)
		require.Contains(t, r.AdminPage("/api/status"), "unknown topic")
		require.Contains(t, r.AdminPage("/metrics"), gauge+"1")

		require.NoError(t, r.Kafka.CreateTopic("audit", 2, nil))

		r.AwaitWarning("stalled", false)
		require.Contains(t, r.AdminPage("/metrics"), gauge+"0")
	}, rig.QuickAlarms)
}

func TestFetchesThatKeepFailingAreAnAlarmUntilTheyWork(t *testing.T) {
	r := rig.OnPostgres(t, rig.QuickAlarms)
	const alarm = `alarm=stall loop="fetch ledger of loans"`
	raised := func() bool { return strings.Contains(r.Logs.String(), `"alarm raised" service=lending `+alarm) }
	r.Kafka.Cluster().ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if raised() {
			return nil, nil, false
		}
		r.Kafka.Cluster().KeepControl()
		response, _ := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Topic: rig.Loans}}
		for partition := range int32(4) { // sarama retries this one without a word
			response.Topics[0].Partitions = append(response.Topics[0].Partitions,
				kmsg.FetchResponseTopicPartition{Partition: partition, ErrorCode: kerr.NotLeaderForPartition.Code})
		}
		return response, nil, true
	})
	r.HandleLoans(rig.Apply)
	r.Start()
	r.Await("the alarm", raised)
	r.AwaitLog(`"alarm cleared" service=lending ` + alarm)
}
