package rig

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

// AdminToken opens the console of every rig.
const AdminToken = "a-long-enough-token-for-tests"

func (r *Rig) OperateOnRun(action func(admin.Operator, context.Context, admin.Selection) (admin.Changed, error), id string) {
	r.T.Helper()
	s, err := store.Open(r.T.Context(), config.Database{URL: r.Config.Database.URL, MaxConnections: 2, Prepare: true}, slog.New(slog.DiscardHandler))
	require.NoError(r.T, err)
	defer func() { assert.NoError(r.T, s.Close()) }()
	_, err = action(admin.Operator{Store: s}, r.T.Context(), admin.Selection{IDs: []string{id}})
	require.NoError(r.T, err)
}

// Operator has its own connection, as the command-line tool does.
func (r *Rig) Operator() admin.Operator {
	r.T.Helper()
	cfg := config.Default()
	cfg.Database.URL = r.Config.Database.URL
	s, err := store.Open(r.T.Context(), cfg.Database, slog.New(slog.DiscardHandler))
	require.NoError(r.T, err)
	r.T.Cleanup(func() { assert.NoError(r.T, s.Close()) })
	return admin.Operator{Store: s, Config: cfg}
}

func (r *Rig) RetryParked(ids ...string) {
	r.T.Helper()
	_, err := r.Operator().RetryInbox(r.T.Context(), admin.Selection{IDs: ids, All: len(ids) == 0})
	require.NoError(r.T, err)
}

func (r *Rig) SkipParked(ids ...string) {
	r.T.Helper()
	_, err := r.Operator().SkipInbox(r.T.Context(), admin.Selection{IDs: ids})
	require.NoError(r.T, err)
}

func (r *Rig) AdminPage(path string) string {
	r.T.Helper()
	request, answer := httptest.NewRequestWithContext(r.T.Context(), http.MethodGet, "http://localhost"+path, nil), httptest.NewRecorder()
	request.SetBasicAuth("", AdminToken)
	r.AdminHandler().ServeHTTP(answer, request)
	require.Equal(r.T, http.StatusOK, answer.Code, answer.Body.String())
	return answer.Body.String()
}

// Warnings gives the number of records of each kind of warning that the status has.
func (r *Rig) Warnings() map[string]int {
	r.T.Helper()
	var status struct {
		Warnings []struct {
			Kind    string
			Records int
		}
	}
	require.NoError(r.T, json.Unmarshal([]byte(r.AdminPage("/api/status")), &status))
	kinds := map[string]int{}
	for _, w := range status.Warnings {
		kinds[w.Kind] += w.Records
	}
	return kinds
}

func (r *Rig) AwaitWarning(kind string, wanted bool) {
	r.T.Helper()
	r.Await("a change in the warning "+kind, func() bool {
		_, has := r.Warnings()[kind]
		return has == wanted
	})
}

func QuickAlarms(cfg *millrace.Config) { cfg.Forwarder.AlarmAge = 200 * time.Millisecond }
