package main

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// typist answers a question, after whatever happens while it thinks.
type typist func() string

func (answer typist) Read(line []byte) (int, error) { return copy(line, answer()+"\n"), io.EOF }

func (s site) atTerminal(answer typist, args ...string) (string, error) {
	var screen strings.Builder
	root := newRoot(&tool{stdout: &screen, stderr: &screen, keyboard: answer})
	root.SetArgs(append(args, "--config", s.file))
	err := root.ExecuteContext(s.t.Context())
	return screen.String(), err
}

func TestAnActionSaysWhatItLosesAndIsRefusedOnceThatHasChanged(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		client := s.client()
		job := millrace.FireAndForget(client.Client, "charge", func(context.Context, string) error { return nil })
		id := rig.Enqueue(client, job, "", millrace.StartAfter(time.Hour))
		seen := decode[admin.Preview](t, s.must("runs", "cancel", id, "--dry-run", "--json"))
		require.Contains(t, seen.Effects[0], "For 1 waiting run")

		client.Exec("UPDATE millrace_runs SET failures = 3, last_error = '100% Declined'")
		require.Contains(t, s.must("status"), `job "charge" keeps failing`)
		require.Equal(t, []string{id}, s.ids("runs", "list", "--state", "failing", "--error", "0% declined"))
		require.Empty(t, s.ids("runs", "list", "--error", "1%d"))

		_, err := s.atTerminal(func() string {
			client.Exec("UPDATE millrace_runs SET outcome = 'failed', finished_at = due_at, hook_due_at = due_at")
			return "y"
		}, "runs", "cancel", id)
		require.ErrorContains(t, err, "has changed since it was shown")
		s.fails(exitFailed, "has changed since it was shown", "runs", "cancel", id, "--plan", seen.Plan)
		screen, err := s.atTerminal(func() string { return "" }, "runs", "cancel", id)
		require.ErrorIs(t, err, errDeclined)
		require.Contains(t, screen, "For 1 failed run whose compensation is still owed")
		require.Contains(t, s.must("runs", "list"), "failed, compensation owed")

		require.Contains(t, s.run("runs", "cancel", id).stderr, "The compensation is called off")
		screen, err = s.atTerminal(func() string { return "y" }, "runs", "retry", id)
		require.NoError(t, err)
		require.Regexp(t, `(?s)This undoes the cancellation.*Go on\?.*Made 1 run due now`, screen)
	})
}

func TestAResetAsksBeforeItPassesOverRecords(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		s.Start()
		s.publish(1, 1)
		s.ConsumeThrough(1)
		s.do("pause")
		s.publish(2, 3)
		reset := []string{"consumer", "reset", "ledger", "--topic", s.Topic, "--to", "newest"}
		for _, want := range []error{errDeclined, nil} {
			s.Eventually(func(t *assert.CollectT) { // the group may still count a member that has left
				screen, err := s.atTerminal(func() string { return map[error]string{nil: "y"}[want] }, reset...)
				assert.ErrorIs(t, err, want)
				assert.Regexp(t, `(?s)Records passed over: 2\..*Go on\?`, screen)
			})
		}
		require.Contains(t, s.do("reset", "--to", "newest", "--dry-run"), "Records passed over: 0.")
	})
}
