package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestConsoleServesOnlyWhoeverHasTheURLThatItPrinted(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.client().Publish(rig.Named("loan-7", "opened")...)
		console := inBackground(t, "console", "-c", s.file)
		get := func(url string, wantStatus int) string {
			response, err := http.Get(url + "api/outbox?state=pending")
			require.NoError(t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)
			require.Equal(t, wantStatus, response.StatusCode, string(body))
			return string(body)
		}
		require.Contains(t, get(console.await(`(http://\S+)`), http.StatusOK), "loan-7")
		get("http://"+console.await(`@(127\.0\.0\.1:\d+/)`), http.StatusUnauthorized)
		require.Zero(t, console.stop())
	})
}

func TestConsoleOfSeveralFilesStartsAlthoughADatabaseIsMissing(t *testing.T) {
	s, lost := newSite(t, dbtest.SQLite(t), ""), filepath.Join(t.TempDir(), "billing.yaml")
	s.must("migrate")
	s.client().Publish(rig.Named("loan-7", "opened")...)
	require.NoError(t, os.WriteFile(lost, []byte("service: billing\ndatabase: {url: 'sqlite:"+lost+".db'}\n"), 0o600))
	console := inBackground(t, "console", "-c", s.file, "-c", lost)
	response, err := http.Get(console.await(`(http://\S+)`) + "api/timeline?q=loan-7")
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Contains(t, string(body), `"kind":"published"`)
	require.Contains(t, string(body), `"service":"billing","unknown":true`)
	require.Zero(t, console.stop())
}
