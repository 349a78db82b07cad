package millracetest_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracetest"
)

func TestRequirePublishedComparesWhatIsSet(t *testing.T) {
	t.Parallel()
	w := &watched{T: t}
	s := millracetest.New(w)
	publish(t, s,
		millrace.Event{Topic: "loans", Key: "a", Type: "Opened", Payload: []byte(`{"cents":9007199254740993,"term":30}`), Headers: map[string]string{"by": "clerk"}},
		millrace.Event{Topic: "loans", Key: "a", Type: "Erased"})
	check := func(want ...millrace.Event) string {
		return w.failureOf(func() { s.RequirePublished("loans", want...) })
	}

	require.Empty(t, check(
		millrace.Event{Payload: []byte(`{"term": 30, "cents": 9007199254740993}`), Headers: map[string]string{"by": "clerk"}},
		millrace.Event{Key: "a", Type: "Erased", Position: 2}))
	for name, want := range map[string][]millrace.Event{
		"none":      nil,
		"too many":  {{}, {}, {}},
		"order":     {{Type: "Erased"}, {Type: "Opened"}},
		"id":        {{ID: "x"}, {}},
		"topic":     {{Topic: "x"}, {}},
		"key":       {{Key: "b"}, {}},
		"position":  {{Position: 2}, {}},
		"header":    {{Headers: map[string]string{"for": ""}}, {}},
		"one cent":  {{Payload: []byte(`{"cents":9007199254740992,"term":30}`)}, {}},
		"tombstone": {{}, {Payload: []byte{}}},
	} {
		require.Contains(t, check(want...), `type "Opened", key "a"`, name)
	}
}

func TestImportingTheRootLinksNoBroker(t *testing.T) {
	t.Parallel()
	linked, err := exec.Command("go", "list", "-deps", "github.com/millrace/millrace").Output()
	require.NoError(t, err)
	require.Contains(t, string(linked), "sarama")
	require.NotRegexp(t, `(?m)franz-go|internal/broker|millracetest|^testing$`, string(linked))
	require.NotRegexp(t, `otel/exporters|google.golang.org/grpc`, string(linked), "only the tool exports traces")
}
