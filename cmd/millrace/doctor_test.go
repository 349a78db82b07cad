package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin/doctor"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

type levels = map[string]doctor.Level

// doctor returns the level of each check, under its name and topic.
func (s site) doctor(wantCode int, args ...string) levels {
	s.t.Helper()
	result := s.run(append([]string{"doctor", "--json"}, args...)...)
	require.Equal(s.t, wantCode, result.code, result.stdout+result.stderr)
	found := levels{}
	for _, f := range decode[doctor.Report](s.t, result.stdout).Findings {
		require.Equal(s.t, f.Level != doctor.OK, f.Remedy != "", f)
		found[strings.TrimSpace(f.Check+" "+f.Topic)] = f.Level
	}
	return found
}

func kafkaYAML(brokers []string, more string) string {
	return fmt.Sprintf("kafka: {brokers: [%q]%s}\n", brokers[0], more)
}

func TestDoctorJudgesTopicsAndSessionTimeout(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) []string{
		"apache":   kafkatest.Apache,
		"embedded": func(t testing.TB) []string { return kafkatest.Fake(t, broker.Options{AutoCreateTopics: true}).Addrs() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			brokers, url := start(t), dbtest.SQLite(t)
			plain := kafkatest.Topic(t, brokers, 2)
			tight, compact, absent := plain+"-tight", plain+"-compact", plain+"-absent"
			require.NoError(t, kafkatest.CreateTopic(t.Context(), brokers, tight, 1,
				map[string]string{"max.message.bytes": "999999", "min.insync.replicas": "2", "retention.ms": "86400000", "segment.ms": "2592000000",
					"unclean.leader.election.enable": "true"}))
			require.NoError(t, kafkatest.CreateTopic(t.Context(), brokers, compact, 1, map[string]string{"cleanup.policy": "compact"}))
			s := newSite(t, url, kafkaYAML(brokers, ""))
			s.must("migrate")

			require.Equal(t, levels{
				"database": doctor.OK, "primary": doctor.OK, "schema": doctor.OK, "kafka": doctor.OK, "session_timeout": doctor.OK, "topic " + plain: doctor.OK,
				"replication " + plain: doctor.Warning, "size " + plain: doctor.OK, "retention " + plain: doctor.OK,
			}, s.doctor(0, "--topic", plain))
			for range 2 { // asking must not create the absent topic
				require.Subset(t, s.doctor(exitFailed, "--topic", absent, "--topic", tight, "--topic", compact), levels{
					"topic " + absent: doctor.Failure, "retention " + compact: doctor.Warning,
					"size " + tight: doctor.Failure, "replication " + tight: doctor.Failure, "retention " + tight: doctor.Warning,
					"election " + tight: doctor.Warning,
				})
			}
			require.Regexp(t, `failure +size +\S+ +max.message.bytes is 999999.*\n +→ raise`, s.run("doctor", "--topic", tight).stdout)

			s = newSite(t, url, kafkaYAML(brokers, ", session_timeout: 1h, create_topics: {partitions: 1, replicas: 1}"))
			require.Subset(t, s.doctor(exitFailed, "--topic", absent), levels{"session_timeout": doctor.Failure, "topic " + absent: doctor.Warning})
		})
	}
}

func TestDoctorFindsTheTopicsThatTheTablesName(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		require.Equal(t, doctor.Warning, s.doctor(0)["topics"])
		s.publish("keyless", "", "k1")
		s.publish("retired", "a", "r1")
		s.publish("zoned", "a", "z1")
		s.exec("DELETE FROM millrace_outbox WHERE topic <> 'keyless'")
		s.exec("INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias) VALUES ($1, 'risk', 'loans', 'l1', '2020-01-01T00:00:00Z', false)", []byte{1})
		found := s.doctor(exitFailed)
		require.Subset(t, found, levels{
			"topic keyless": doctor.Failure, "topic retired": doctor.Warning, "topic zoned": doctor.Warning, "retention loans": doctor.OK,
		})
		require.NotContains(t, found, "size loans", "the service sends nothing there")
		s.must("outbox", "skip", "k1")
		s.doctor(0)
	})
}

func TestDoctorGoesOnAfterAFailedCheck(t *testing.T) {
	t.Parallel()
	kafka := kafkatest.Fake(t, broker.Options{})
	require.NoError(t, kafka.CreateTopic("loans", 1, nil))
	settings := kafkaYAML(kafka.Addrs(), "")
	astray := newSite(t, "sqlite:"+filepath.Join(t.TempDir(), "astray.db"), settings)
	require.Subset(t, astray.doctor(exitFailed, "--topic", "loans"), levels{"database": doctor.Failure, "topic loans": doctor.OK})
	unmigrated := newSite(t, dbtest.Postgres(t), settings)
	require.Subset(t, unmigrated.doctor(exitFailed), levels{"database": doctor.OK, "schema": doctor.Failure, "kafka": doctor.OK})
	kafka.Stop()
	require.Subset(t, unmigrated.doctor(exitFailed), levels{"schema": doctor.Failure, "kafka": doctor.Failure})
}

func TestDoctorWarnsOfCommitsThatACrashCanUndo(t *testing.T) {
	t.Parallel()
	for value, level := range map[string]string{"on": "ok", "off": "warning", "local": "warning", "remote_write": "warning"} {
		url := dbtest.Postgres(t)
		s := newSite(t, url, "")
		s.must("migrate")
		s.exec("DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET synchronous_commit = " + value + "', current_database()); END $$")
		out := s.must("doctor")
		require.Regexp(t, level+` +durability +- +synchronous_commit is `+value, out)
		require.Regexp(t, `ok +durability +- +fsync is on|warning +durability +- +fsync is off`, out)
	}
}

func TestDoctorWarnsOfAStandbyThatCommitsDoNotWaitFor(t *testing.T) {
	t.Parallel()
	primary := adminrig.OwnPostgres(t)
	standby, err := primary.AddStandby(t.Context())
	require.NoError(t, err)
	defer standby.Close()
	s := newSite(t, primary.URL(), "")
	s.must("migrate")
	require.Regexp(t, `ok +durability +- +synchronous_standby_names`, s.must("doctor"))
	r := s.client()
	r.Exec("ALTER SYSTEM SET synchronous_standby_names = ''")
	r.Exec("SELECT pg_reload_conf()")
	r.AwaitCount(1, "pg_stat_replication WHERE sync_state = 'async'")
	require.Regexp(t, `warning +durability +- +synchronous_standby_names is empty`, s.must("doctor"))
}
