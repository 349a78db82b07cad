package kafka

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
)

func issuerAnswering(t *testing.T, status int, body string) (*issuer, *atomic.Int32) {
	t.Helper()
	asked := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return newIssuer(config.SASL{TokenURL: server.URL, ClientID: "lending", ClientSecret: "hunter2"}), asked
}

func TestAnIssuersFailureIsExplainedWithoutItsWords(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error": "invalid_client", "error_description": "not hunter2"}`, "HTTP 401, invalid_client"},
		{400, `{"error": "hunter2"}`, "HTTP 400"},
		{500, `you sent hunter2`, "HTTP 500"},
		{307, ``, "HTTP 307"},
		{200, `{"access_token": "a", "expires_in": "hunter2"}`, "holds no access token"},
		{200, `{"access_token": "Bearer hunter2"}`, `no "Bearer" before it`},
	} {
		source, _ := issuerAnswering(t, c.status, c.body)
		_, err := tokenProvider{ctx: t.Context(), timeout: patience, source: source}.Token()
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAnIssuedTokenIsReusedOnlyIfItsLifeIsKnownAndUntilItIsRefused(t *testing.T) {
	for body, want := range map[string]int32{`{"access_token": "a", "expires_in": 3600}`: 2, `{"access_token": "a"}`: 4} {
		source, asked := issuerAnswering(t, http.StatusOK, body)
		for range 2 {
			for range 2 {
				_, err := source.token(t.Context())
				require.NoError(t, err)
			}
			source.refused()
		}
		require.Equal(t, want, asked.Load())
	}
}

func TestATokenThatIsStillValidIsUsedWhileItsIssuerIsDown(t *testing.T) {
	source, asked := issuerAnswering(t, http.StatusServiceUnavailable, "")
	source.current.Store(&issuedToken{text: "old", renewAt: time.Now(), expiresAt: time.Now().Add(time.Hour)})
	token, err := source.token(t.Context())
	require.NoError(t, err)
	require.Equal(t, "old", token)
	require.Positive(t, asked.Load(), "it was due for renewal")

	source.current.Store(&issuedToken{text: "old", renewAt: time.Now().Add(time.Hour), expiresAt: time.Now()})
	_, err = source.token(t.Context())
	require.ErrorContains(t, err, "HTTP 503")
}
