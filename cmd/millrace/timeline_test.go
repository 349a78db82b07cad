package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func namedSite(t *testing.T, service, url string) site {
	t.Helper()
	s := site{t: t, file: filepath.Join(t.TempDir(), service+".yaml")}
	require.NoError(t, os.WriteFile(s.file, fmt.Appendf(nil, "service: %s\ndatabase:\n  url: %s\n", service, url), 0o600))
	return s
}

func sqliteURL(t *testing.T) string {
	t.Helper()
	return "sqlite:" + filepath.Join(t.TempDir(), "service.db")
}

// story is the exit code of status, and each step in short.
func (s site) story(args ...string) (code int, steps []string) {
	s.t.Helper()
	var timeline admin.Timeline
	result := s.run(append([]string{"status", "--json"}, args...)...)
	require.NoError(s.t, json.Unmarshal([]byte(result.stdout), &timeline), result.stderr)
	for _, step := range timeline.Steps {
		steps = append(steps, fmt.Sprint(step.Service, " ", step.State, " ", step.Type, map[bool]string{true: " STUCK"}[step.Stuck]))
	}
	require.NotContains(s.t, result.stdout, "millrace_", "a query has failed")
	return result.code, steps
}

func TestATimelineLeadsFromAKeyOrAnyIDToTheRunThatFailed(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		r := rig.New(t, url)
		s := namedSite(t, r.Config.Service, url)
		check := millrace.FireAndForget(r.Client, "check", func(context.Context, string) error { return millrace.Permanent(errors.New("the registry answers 503")) })
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			_, err := check.Enqueue(ctx, tx, e.Key)
			return err
		})
		stop := r.Start()
		r.Exec(`INSERT INTO millrace_outbox (id, topic, aggregate_key, type, headers) VALUES
			('e1', 'loans', 'ann', 'Applied', '{"correlation_id":"request"}'), ('e2', 'loans', 'bob', 'Other', '{}')`)
		r.AwaitRuns(2, "outcome = 'failed'")
		r.AwaitCount(2, "millrace_outbox WHERE sent_at IS NOT NULL")
		stop()

		runs := s.search("ann").Runs.Rows
		require.Len(t, runs, 1)
		name := r.Config.Service
		for _, index := range [][]string{{"index", "--drop"}, {"index"}} {
			s.must(index...)
			for _, text := range []string{"ann", "e1", "request", runs[0].ID} {
				code, steps := s.story(text)
				require.Equal(t, []string{name + " sent Applied", name + " applied Applied", name + " failed check STUCK"}, steps, text)
				require.Equal(t, exitAlarm, code)
			}
		}
		require.Regexp(t, `(?s)Error .*answers 503.*Retry +millrace runs retry `+runs[0].ID+` -c `, s.run("status", "ann").stdout)
		require.Regexp(t, `Nothing was found.* runs of `+name+` for "nobody"`, s.run("status", "nobody").stdout)
		require.Equal(t, exitFailed, s.run("status", "nobody").code)

		s.must("erase", "--key", "bob")
		require.Empty(t, s.search("bob").Runs.Rows)
		require.Len(t, s.search("ann").Runs.Rows, 1)
	})
}

func TestATimelineAwaitsOnlyWhatMayStillCome(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		producer := namedSite(t, "shop", sqliteURL(t))
		producer.must("migrate")
		ago := func(d time.Duration) string { return store.TimeArg(time.Now().Add(-d)).String }
		producer.exec(`INSERT INTO millrace_outbox (id, topic, aggregate_key, type, created_at, sent_at) VALUES
			('e1', 'loans', 'ann', 'Old', $1, $1), ('e2', 'loans', 'ann', 'New', $2, $2)`, ago(1000*time.Hour), ago(time.Hour))
		s.exec("INSERT INTO millrace_subscriptions (consumer, topic, group_id, seen_at, paused_at) VALUES ('risk', 'loans', 'g', $1, $1)", ago(0))
		expect := func(wantCode int, last string) {
			t.Helper()
			code, steps := s.story("ann", "-c", producer.file)
			require.Equal(t, []string{"shop sent Old", "lending unknown Old", "shop sent New", last}, steps)
			require.Equal(t, wantCode, code)
		}
		expect(exitAlarm, "lending awaited New STUCK")
		require.Contains(t, s.must("search", "ann", "-c", producer.file), "millrace consumer resume risk --topic loans -c "+admin.ShellWord(s.file))
		s.exec("UPDATE millrace_subscriptions SET measured_at = $1", ago(0))
		expect(0, "lending unknown New")
		s.exec("UPDATE millrace_subscriptions SET lag = 1, oldest_at = $1", ago(time.Hour))
		expect(exitAlarm, "lending awaited New STUCK")
		s.exec("INSERT INTO millrace_starts (consumer, topic, starts_at) VALUES ('risk', 'loans', $1)", ago(0))
		expect(0, "lending unknown New")
	})
}

func TestATimelineThatIsCutSaysSoAndKeepsTheStuckStep(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.exec(`INSERT INTO millrace_outbox (id, topic, aggregate_key, type) VALUES ('$(x)', 'loans', 'ann', 'T'), ('b', 'loans', 'ann', 'T'), ('c', 'loans', 'ann', 'T')`)
		s.exec("UPDATE millrace_outbox SET attempts = 1, last_error = 'too large' WHERE position = 1")
		require.Regexp(t, `(?s)stuck: 1 of 1.*too large.*outbox retry --seq 1 '\$\(x\)'.*Cut: lending`, s.must("search", "ann", "--limit", "1"))
	})
}

func TestServicesThatCannotBeReachedAreUnknownAndTheRestAnswer(t *testing.T) {
	t.Parallel()
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	s, absent := newSite(t, sqliteURL(t), ""), namedSite(t, "absent", sqliteURL(t))
	hung := namedSite(t, "hung", "postgres://u@"+silent.Addr().String()+"/db?sslmode=disable")
	s.must("migrate")
	s.publishTwoFor("ann")

	result := s.run("search", "ann", "-c", hung.file, "-c", absent.file)
	require.Equal(t, exitFailed, result.code)
	require.Regexp(t, `(?s)2 of 2.*UNKNOWN hung: .*no answer.*UNKNOWN absent: .*migrate`, result.stdout)
	result = s.run("status", "-c", absent.file)
	require.Equal(t, exitFailed, result.code)
	require.Regexp(t, `(?s)absent\nUNKNOWN .*lending\nOutbox +2 pending`, result.stdout)
	absent.must("migrate")
	s.must("status", "-c", absent.file)
}

func TestSeveralFilesAreRefusedWhereTheyWouldMislead(t *testing.T) {
	s, other := newSite(t, sqliteURL(t), ""), namedSite(t, "shop", sqliteURL(t))
	refused := func(reason, command, file string) {
		t.Helper()
		result := s.run(append(strings.Fields(command), "-c", file)...)
		require.Equal(t, exitUsage, result.code)
		require.Contains(t, result.stderr, reason)
	}
	refused("works on one service", "outbox retry --all", other.file)
	refused("--watch follows one service", "status --watch", other.file)
	refused("give each service once", "status", s.file)
	t.Setenv("MILLRACE_DATABASE_URL", sqliteURL(t))
	refused("MILLRACE_DATABASE_URL would apply to every file", "search ann", other.file)
}

func TestATimelineTellsAnEventThatWaitsFromOneThatIsLate(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		s.consume()
		s.client().PublishAroundAGap("a", "a1", "a2", "a3")
		s.awaitIDs([]string{"a3"}, "inbox", "list")
		require.Regexp(t, `(?s)stuck: 1 of.*until missing events come.*lacks position 2.*outbox replay --topic loans --key a `, s.run("status", "a").stdout)

		s.must("inbox", "retry", "a3")
		s.awaitIDs([]string{}, "inbox", "list")
		s.must("outbox", "replay", "--topic", "loans")
		s.awaitIDs([]string{"a2"}, "inbox", "list", "--state", "late")
		require.Regexp(t, `(?s)stuck: 1 of.*came after later ones.*inbox retry --seq \d+ a2`, s.run("status", "a").stdout)
	})
}

func TestATimelineHasParkedAndDelayedEventsAndTheRunsThatRunsSetOff(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		s, name := namedSite(t, r.Config.Service, r.Config.Database.URL), r.Config.Service+" "
		ask := millrace.FireAndForget(r.Client, "ask", func(context.Context, string) error { return rig.ErrBroken },
			millrace.JobAttempts(1_000_000), millrace.JobBackoff(millrace.Backoff{Min: time.Millisecond, Max: 50 * time.Millisecond}))
		pay := millrace.FireAndForget(r.Client, "pay", func(ctx context.Context, key string) error {
			return errors.Join(millrace.Permanent(rig.ErrBroken), r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				_, err := ask.Enqueue(ctx, tx, key)
				return err
			}))
		})
		pay.OnFailure(func(context.Context, *millrace.Tx, string, error) error { return rig.ErrBroken })
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if e.Type == "Poison" {
				return millrace.Permanent(rig.ErrBroken)
			}
			_, payErr := pay.Enqueue(ctx, tx, e.Key)
			_, err := tx.PublishAt(ctx, time.Now().Add(time.Hour), millrace.Event{Topic: rig.Loans, Key: e.Key, Type: "Reminder"})
			return errors.Join(payErr, err)
		})
		for _, kind := range []string{"Fine", "Poison", "Behind"} {
			r.Publish(millrace.Event{Topic: rig.Loans, Key: "ann", Type: kind})
		}
		r.Start()
		r.Eventually(func(t *assert.CollectT) {
			_, steps := s.story("ann")
			assert.ElementsMatch(t, []string{
				name + "sent Fine", name + "sent Poison", name + "sent Behind", name + "applied Fine", name + "blocked Poison STUCK", name + "queued Behind",
				name + "delayed Reminder", name + "failed pay STUCK", name + "waiting ask STUCK",
			}, steps)
		})
		require.Contains(t, s.run("status", "ann").stdout, "still owes its OnFailure")
	}, rig.RetriedByHand)
}

func TestATimelineIsDoneOnlyIfNothingIsMissingOrGivenUp(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		now := store.TimeArg(time.Now()).String
		verdict := func(code int, want string) {
			t.Helper()
			result := s.run("status", "--strict", "e1")
			require.Contains(t, result.stdout, want)
			require.Equal(t, code, result.code)
		}
		addRun := func(id, outcome string) {
			s.exec(`INSERT INTO millrace_runs (id, kind, unique_key, created_at, due_at, finished_at, outcome, headers, args)
				VALUES ($1, 'pay', 'e1', $2, $2, $2, $3, '{}', '1')`, id, now, outcome)
		}
		s.exec("INSERT INTO millrace_outbox (id, topic, type, sent_at) VALUES ('e1', 'loans', 'T', $1)", now)
		s.exec("INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias) VALUES ($1, 'risk', 'loans', 'e1', $2, false)", []byte{1}, now)
		verdict(0, "Nothing is stuck in lending.")
		addRun("first", "cancelled")
		verdict(exitAlarm, "given up, or left no record: 1 of 3")
		s.exec("UPDATE millrace_runs SET outcome = 'failed'")
		addRun("second", "succeeded")
		verdict(0, "whose work a later run has done")

		s.exec("DELETE FROM millrace_outbox")
		verdict(exitAlarm, "may not be the whole timeline")
		s.exec("INSERT INTO millrace_subscriptions (consumer, topic, group_id, seen_at, paused_at) VALUES ('audit', 'loans', 'g', $1, $1)", now)
		verdict(exitAlarm, "consumer resume audit")

		s.exec("DELETE FROM millrace_subscriptions")
		s.exec("UPDATE millrace_runs SET outcome = NULL, finished_at = NULL, deferred_at = $1 WHERE id = 'second'", store.TimeArg(time.Now().Add(-2*time.Hour)).String)
		verdict(exitAlarm, "keeps putting itself off")
	})
}
