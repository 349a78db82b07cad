package main

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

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
