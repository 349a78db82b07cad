package main

import (
	"bufio"
	"context"
	"io"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// watch starts status --watch. next returns its next line that matches, and the test's end must stop it cleanly.
func (s site) watch(args ...string) (next func(pattern string) string) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	reader, writer := io.Pipe()
	code := make(chan int, 1)
	go func() {
		defer writer.Close()
		code <- run(ctx, append([]string{"status", "--watch", "--interval", "10ms", "-c", s.file}, args...), writer, io.Discard)
	}()
	s.t.Cleanup(func() {
		cancel()
		_, _ = io.Copy(io.Discard, reader)
		require.Zero(s.t, <-code)
	})
	lines := bufio.NewScanner(reader)
	return func(pattern string) string {
		for wanted := regexp.MustCompile(pattern); lines.Scan(); {
			if wanted.MatchString(lines.Text()) {
				return lines.Text()
			}
		}
		require.FailNow(s.t, "the watch ended with no line that matches "+pattern)
		return ""
	}
}

func TestWatchShowsARateAndATimeToDrainWithoutRetention(t *testing.T) {
	onBoth(t, "forwarder: {retention: 0s, alarm_age: 1h}", func(t *testing.T, s site) {
		s.publish("loans", "a", "a1", "a2", "a3")
		table, lines := s.watch(), s.watch("--json")
		table(`^TIME +PENDING +SENT/S +DRAINS IN`)
		table(`Z +3 +0 +- .* no$`)
		require.Nil(t, decode[sample](t, lines(`"pending":3`)).DrainSeconds)
		s.exec("DELETE FROM millrace_outbox WHERE id <> 'a3'")
		falling := decode[sample](t, lines(`"pending":1`))
		require.Positive(t, falling.Outbox.SentPerSecond)
		require.Positive(t, *falling.DrainSeconds)
		table(`Z +1 +\d+ +\d+s `)
	})
}

func TestWatchOutlivesADatabaseOutage(t *testing.T) {
	t.Parallel()
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	s := newSite(t, server.URL(), "")
	s.must("migrate")
	next := s.watch("--json")
	next(`"pending":0`)
	require.NoError(t, server.Stop())
	require.Nil(t, decode[sample](t, next(`"error":`)).Status, "an outage must not read as an empty outbox")
	require.NoError(t, server.Restart())
	s.publish("loans", "a", "a1")
	next(`"pending":1`)
}

func TestTheTimeToDrainFollowsTheRecentFallOfTheBacklog(t *testing.T) {
	var backlog trend
	at := func(second, pending int64) sample {
		return backlog.add(time.Unix(second, 0), admin.Status{Outbox: admin.OutboxStatus{Pending: pending, SentPerSecond: 40}})
	}
	require.Nil(t, at(0, 100).DrainSeconds)
	require.Nil(t, at(10, 1000).DrainSeconds, "sending does not drain a backlog that grows")
	falling := at(12, 800)
	require.Equal(t, new(8.0), falling.DrainSeconds)
	require.InDelta(t, 40, falling.Outbox.SentPerSecond, 0)
	backlog.sentRowsVanish = true
	require.InDelta(t, 100, at(14, 600).Outbox.SentPerSecond, 0)
	require.Equal(t, new(0.0), at(15, 0).DrainSeconds)
}
