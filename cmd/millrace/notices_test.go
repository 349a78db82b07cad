package main

import (
	"context"
	"encoding/base64"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// entries are the alarms and warnings that status prints.
func (s site) entries() []string {
	return regexp.MustCompile(`(?m)^(ALARM|WARNING).*`).FindAllString(s.run("status").stdout, -1)
}

func (s steered) awaitStatus(text string) {
	s.t.Helper()
	s.Await(text, func() bool { return strings.Contains(s.run("status").stdout, text) })
}

func onLoans(t *testing.T, r *rig.Rig) steered {
	return steer(t, rig.LogRig{Rig: r, Brokers: r.Config.Kafka.Brokers, Topic: rig.Loans})
}

func TestAConsumersErrorIsPastOnlyOnceItIsMended(t *testing.T) {
	for name, attempts := range map[string]int{"parked": 1, "tried again": 1_000_000} {
		t.Run(name, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
				s, handler := onLoans(t, r), rig.FailingOn("1")
				r.HandleLoans(handler.Handle)
				stop := r.Start()
				r.Publish(rig.Event("a", "1"))
				c := s.awaitState("the error", func(c admin.ConsumerStatus) bool { return c.Up && !c.LastErrorAt.IsZero() })
				require.False(t, c.ErrorIsPast)
				s.awaitStatus(", error: " + c.LastError)

				handler.Set("1", nil)
				s.must("inbox", "retry", "--all")
				s.awaitStatus("past error at")
				stop()
				require.Regexp(t, "is down.*past error at", s.must("status"))
				require.Contains(t, s.must("consumer", "list"), "(past)")

				// This is the moment between the two writes of a heartbeat that tells of a new error.
				r.Exec("INSERT INTO millrace_replicas (consumer, topic, replica, state, seen_at, failing) VALUES ('ledger', 'loans', 'r', 'consuming', " + rig.TimeIn(-time.Second) + ", false)")
				r.Exec("UPDATE millrace_subscriptions SET last_error_at = " + rig.TimeIn(0))
				require.NotContains(t, s.must("consumer", "list"), "(past)")
			}, rig.RetriedByHand, func(cfg *millrace.Config) { cfg.Inbox.Attempts = attempts })
		})
	}
}

func TestStatusHasOneEntryForKafkaAndOneForAStoppedService(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.Postgres(t), rig.QuickAlarms)
	require.NoError(t, r.Handle("mailer", rig.Loans, rig.Apply))
	s := newSite(t, r.Config.Database.URL, "forwarder: {alarm_age: 200ms}")
	stop := r.Start()
	r.AwaitCount(2, "millrace_replicas WHERE state = 'consuming'")

	r.Kafka.Stop()
	r.AwaitCount(2, "millrace_replicas WHERE cut_off")
	r.AwaitAtLeast(2, "millrace_warnings WHERE kind = 'stalled'")
	require.Len(t, s.entries(), 1)
	require.Regexp(t, "WARNING +Kafka is unreachable", s.entries()[0], "though no event is pending")
	r.Publish(adminrig.Fine("1", "a"))
	r.AwaitWarning("broker_unreachable", true)
	require.Len(t, s.entries(), 1)
	require.Regexp(t, "ALARM +Kafka is unreachable", s.entries()[0])

	require.NoError(t, r.Kafka.Resume())
	r.AwaitCount(0, "millrace_replicas WHERE cut_off")
	stop()
	require.Contains(t, s.run("status").stdout, "2 consumers are down: ledger of topic loans, mailer of topic loans")
}

func TestAResumedConsumerIsNeverDown(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		s := onLoans(t, r)
		s.Consume()
		s.awaitState("up", func(c admin.ConsumerStatus) bool { return c.Up })
		s.do("pause")
		s.do("resume")
		s.awaitState("up again", func(c admin.ConsumerStatus) bool {
			require.False(t, c.Down)
			return c.Up
		})
	})
}

func TestStatusShowsWhyAScheduleFails(t *testing.T) {
	for name, failure := range map[string]error{"for good": millrace.Permanent(rig.ErrBroken), "tried again": rig.ErrBroken} {
		t.Run(name, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
				require.NoError(t, r.Schedule("sync", "@every 1s", func(context.Context) error { return failure }))
				r.Start()
				onLoans(t, r).awaitStatus(", failing: ")
			}, rig.RunsOnly)
		})
	}
}

func TestAResetNamesTheConsumersThatShareItsGroup(t *testing.T) {
	r := rig.OnPostgres(t)
	s := onLoans(t, r)
	require.NoError(t, kafkatest.CreateTopic(t.Context(), s.Brokers, "cards", 1, nil))
	for _, topic := range []string{rig.Loans, "cards"} {
		require.NoError(t, r.Handle("ledger", topic, rig.Apply, millrace.HandlerGroup("both")))
	}
	r.Start()
	r.AwaitCount(2, "millrace_replicas WHERE state = 'consuming'")
	s.do("pause")
	s.refuses("run `millrace consumer pause ledger --topic cards` first", "reset", "--to", "oldest")
	s.must("consumer", "pause", "ledger", "--topic", "cards")
	s.move("--to", "oldest")
}

func TestEraseTakesAKeysExactBytesInBase64(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		r := s.client()
		skippedParked(r, "bytes", "caf\xe9\x00", rig.PastTimestamp)
		inBase64 := func(key string) string { return base64.StdEncoding.EncodeToString([]byte(key)) }
		require.Empty(t, s.erase("--key-base64", inBase64(`caf\xe9\x00`)))
		require.Equal(t, map[string]int64{"millrace_parked": 1}, s.erase("--key-base64", inBase64("caf\xe9\x00")))
		for _, args := range [][]string{{"erase", "--key-base64", "!"}, {"erase", "--key-base64", ""}, {"erase", "--key-base64", "YQ==", "--key", "a"}} {
			require.Equal(t, exitUsage, s.run(args...).code, args)
		}
	})
}
