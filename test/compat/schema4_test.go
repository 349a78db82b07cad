package compat_test

import (
	"crypto/sha256"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// onSchema4 gives test each stored database of that version, before any migration.
func onSchema4(t *testing.T, test func(t *testing.T, r *rig.Rig, postgres bool)) {
	t.Parallel()
	for _, file := range []string{"schema-4.sql", "schema-4.sqlite"} {
		t.Run(file, func(t *testing.T) {
			r := &rig.Rig{T: t, Config: millrace.DefaultConfig(), Logs: &rig.LogBuffer{}}
			r.Config.Service, r.Config.Database.URL = "lending", restore(t, "../../testdata/stored/"+file)
			test(t, r.Replica(), filepath.Ext(file) == ".sql")
		})
	}
}

func TestTheFailuresOfSchema4GetTheirClasses(t *testing.T) {
	onSchema4(t, func(t *testing.T, r *rig.Rig, _ bool) {
		for key, text := range map[string]string{"a": "timed out", "parked": "refused even when sent alone: too large", "sent": "the topic is unusable: unknown"} {
			r.Exec("UPDATE millrace_outbox SET attempts = 1, last_error = $1 WHERE sent_at IS NULL AND aggregate_key = $2", text, key)
		}
		require.NoError(t, r.Migrate(t.Context()))
		require.Equal(t, []string{"", "refused", "topic"}, r.Column("SELECT coalesce(error_class, '') FROM millrace_outbox WHERE attempts > 0 ORDER BY aggregate_key"))
	})
}

// Schema 4 has a row for each spelling of a key.
func TestAnAnswerThatSchema4StoredUnderAQuotedKeyIsRepeated(t *testing.T) {
	onSchema4(t, func(t *testing.T, r *rig.Rig, _ bool) {
		stored := sha256.Sum256([]byte("k\n"))
		for spelling, answer := range map[string]string{`"alone"`: `{"status":201}`, `twin`: `{"status":202}`, `"twin"`: `{"status":203}`} {
			row := sha256.Sum256([]byte(spelling + "\n"))
			r.Exec("INSERT INTO millrace_requests SELECT $1, request_hash, expires_at, $2 FROM millrace_requests WHERE key_hash = $3", row[:], []byte(answer), stored[:])
		}
		require.NoError(t, r.Migrate(t.Context()))
		effects := r.Count("effects")
		for spelling, status := range map[string]int{`"alone"`: 201, `alone`: 201, `twin`: 202, `"twin"`: 203} {
			require.Equal(t, status, rig.Post(rig.Desk(r), "loan", rig.Keyed, spelling).Code, spelling)
			require.Equal(t, http.StatusUnprocessableEntity, rig.Post(rig.Desk(r), "another", rig.Keyed, spelling).Code, spelling)
		}
		require.Equal(t, effects, r.Count("effects"))
		require.Equal(t, 4, r.Count("millrace_requests"))
	})
}

func TestABuildOfSchema4CanNeitherStartNorHandleNorAnswerAfterTheMigration(t *testing.T) {
	onSchema4(t, func(t *testing.T, r *rig.Rig, postgres bool) {
		enter := "INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at) VALUES ('e', 'c', 't', 'id', '') ON CONFLICT DO NOTHING"
		if postgres {
			enter = "SELECT millrace_enter_inbox('e', 'a', 'c', 't', 'id', 60000)"
		}
		itsWrites := func() []error {
			_, entering := r.DB().Exec(enter)
			_, answering := r.DB().Exec("UPDATE millrace_requests SET answer = $1", []byte(`{"status":200,"headers":{},"body":""}`))
			return []error{entering, answering}
		}
		require.Equal(t, []error{nil, nil}, itsWrites())

		require.NoError(t, r.Migrate(t.Context()))

		for _, err := range itsWrites() {
			require.Regexp(t, "too.old|millrace_enter_inbox.* does not exist", err)
		}
		require.Zero(t, r.Count("millrace_compatibility WHERE version > 5 AND oldest_build < 5"))
	})
}
