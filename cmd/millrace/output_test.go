package main

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// hostile has escape sequences, line breaks, DEL, C1, bidi controls and an unseen tag character.
const hostile = "é\x1b[2J\x1b]0;x\a\r\n\t\x7f\u009b\u202e\u2066\U000e0041"

func requireInert(t *testing.T, text string) {
	t.Helper()
	require.True(t, utf8.ValidString(text))
	require.Equal(t, -1, strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }), "%q", text)
}

func (s site) requireInert(args ...string) {
	s.t.Helper()
	for _, text := range []string{s.must(args...), s.must(append(args, "--json")...)} {
		require.Contains(s.t, text, "[2J")
		requireInert(s.t, text)
	}
}

func TestControlCharactersCannotDriveTheTerminal(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		headers, err := json.Marshal(map[string]string{hostile: hostile})
		require.NoError(t, err)
		s.exec("INSERT INTO millrace_outbox (id, topic, aggregate_key, type, headers, payload) VALUES ($1, 'loans', $1, $1, $2, $3)",
			hostile, string(headers), []byte(hostile+"\x00\xff"))
		s.consume(hostile)
		rig.AwaitEqual(t, 1, func() int { return len(s.ids("inbox", "list")) })
		parkedID := s.ids("inbox", "list")[0]

		s.requireInert("outbox", "list", "--state", "all")
		s.requireInert("outbox", "show", hostile)
		s.requireInert("inbox", "list")
		s.requireInert("inbox", "show", parkedID)
		requireInert(t, s.run("outbox", "show", hostile+"?").stderr)
		require.NotContains(t, s.must("outbox", "show", hostile), "\n\\t", "a line break in a value starts no line")

		text := s.must("outbox", "show", hostile, "--json")
		require.Contains(t, text, `\u007f\u009b\u202e\u2066\udb40\udc41`)
		event := decode[admin.OutboxEvent](t, text)
		require.Equal(t, hostile, event.Key)
		require.Equal(t, []byte(hostile+"\x00\xff"), event.PayloadBase64)
		s.must("inbox", "skip", parkedID)
	})
}

func TestAListSaysWhenItIsCut(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		require.Equal(t, "[]\n", s.must("outbox", "list", "--json"))
		require.Contains(t, s.must("outbox", "list"), "Nothing matches")
		s.publish("loans", "a", "a1", "a2", "a3")
		require.NotContains(t, s.must("outbox", "list", "--limit", "3"), "cut")
		require.Contains(t, s.must("outbox", "list", "--limit", "2"), "cut at 2 rows")
		require.Contains(t, s.run("outbox", "list", "--limit", "2", "--json").stderr, "cut at 2 rows")
		require.Equal(t, []string{"a1", "a2"}, s.ids("outbox", "list", "--limit", "2"))

		s.publish("loans", strings.Repeat("k", nameWidth+1), "long")
		require.Regexp(t, `(?s)k… .*is cut: --json has all`, s.must("outbox", "list"))
	})
}
